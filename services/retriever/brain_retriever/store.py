"""The retriever's tables."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import (
    BigInteger,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY

MAX_HNSW_WIDTH = 4000

metadata = MetaData()

collections = Table(
    "collections",
    metadata,
    Column("name", Text, primary_key=True),
    Column("folder", Text, nullable=False),
    Column("marker", Text, nullable=False),
)

# Title, aliases, tags, chunk_count and space describe the version that answers;
# revision, digest, status and detail describe the latest one received.
documents = Table(
    "documents",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("collection", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("aliases", ARRAY(Text), nullable=False, server_default="{}"),
    Column("tags", ARRAY(Text), nullable=False, server_default="{}"),
    Column("chunk_count", Integer, nullable=False, server_default="0"),
    Column("space", BigInteger),
    Column("revision", BigInteger, nullable=False, server_default="0"),
    Column("digest", Text),
    Column("status", Text, nullable=False, server_default="indexed"),
    Column("detail", Text),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("retry_at", DateTime(timezone=True)),
    Column("updated_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    UniqueConstraint("collection", "path", name="documents_by_path"),
    Index("documents_pending", "id", postgresql_where=text("status = 'pending'")),
    Index("documents_to_retry", "retry_at", postgresql_where=text("retry_at IS NOT NULL")),
    Index("documents_by_space", "space"),
)

# `file` is the upload until it is indexed. `source` is the text read from it, kept so that
# another embedder can chunk it again.
contents = Table(
    "contents",
    metadata,
    Column(
        "document_id", BigInteger, ForeignKey(documents.c.id, ondelete="CASCADE"), primary_key=True
    ),
    Column("file", LargeBinary),
    Column("source", Text),
)

chunks = Table(
    "chunks",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column(
        "document_id", BigInteger, ForeignKey(documents.c.id, ondelete="CASCADE"), nullable=False
    ),
    Column("position", Integer, nullable=False),
    Column("heading", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("page", Integer),
    Column("space", BigInteger, nullable=False),
    Column("embed_key", LargeBinary),
    Column("embedding", HALFVEC(), nullable=False),
    UniqueConstraint("document_id", "position", name="chunks_in_order"),
    Index("chunks_by_embed_key", "embed_key"),
)

# Vectors of chunks that just went, so that a renamed file or a moved section costs nothing.
spare_vectors = Table(
    "spare_vectors",
    metadata,
    Column("embed_key", LargeBinary, nullable=False),
    Column("embedding", HALFVEC(), nullable=False),
    Column("freed_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    Index("spare_vectors_by_embed_key", "embed_key"),
)

tombstones = Table(
    "tombstones",
    metadata,
    Column("collection", Text, primary_key=True),
    Column("path", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

embedders = Table(
    "embedders",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("probe", ARRAY(Float), nullable=False),
    Column("adopted_at", DateTime(timezone=True), nullable=False),
)


@dataclass(frozen=True)
class VectorSpace:
    """One embedder's vectors among the chunks, which have an HNSW index to themselves.

    Postgres uses that index only for `WHERE {holds} ORDER BY {distance}`, spelled as here.
    """

    identity: str
    width: int

    @property
    def id(self) -> int:
        return int.from_bytes(hashlib.sha256(self.identity.encode()).digest()[:7])

    def holds(self, table: str = "chunks") -> str:
        return f"{table}.space = {self.id}"

    def distance(self, parameter: str, table: str = "chunks") -> str:
        """Cosine distance to `parameter` (`:name` or `$1`), which takes a `vector_text`."""
        kind = f"halfvec({self.width})"
        return f"(CAST({table}.embedding AS {kind}) <=> CAST(CAST({parameter} AS text) AS {kind}))"


def vector_text(vector: NDArray[np.float32]) -> str:
    """As pgvector reads it. Five digits are more than its half precision keeps."""
    return "[" + ",".join(["%.5g"] * len(vector)) % tuple(vector.tolist()) + "]"

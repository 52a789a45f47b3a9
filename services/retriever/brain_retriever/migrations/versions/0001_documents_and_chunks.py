"""Documents and their chunks. Each embedder's HNSW index is made when a retriever adopts it."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS vector")
    moment, now = sa.DateTime(timezone=True), sa.func.now()
    op.create_table(
        "collections",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("marker", sa.Text, nullable=False),
    )
    op.create_table(
        "documents",
        sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
        sa.Column("collection", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("aliases", ARRAY(sa.Text), nullable=False, server_default="{}"),
        sa.Column("tags", ARRAY(sa.Text), nullable=False, server_default="{}"),
        sa.Column("chunk_count", sa.Integer, nullable=False, server_default="0"),
        sa.Column("space", sa.BigInteger),
        sa.Column("revision", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("digest", sa.Text),
        sa.Column("status", sa.Text, nullable=False, server_default="indexed"),
        sa.Column("detail", sa.Text),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
        sa.Column("retry_at", moment),
        sa.Column("updated_at", moment, nullable=False, server_default=now),
        sa.UniqueConstraint("collection", "path", name="documents_by_path"),
        sa.Index("documents_pending", "id", postgresql_where=sa.text("status = 'pending'")),
        sa.Index(
            "documents_to_retry", "retry_at", postgresql_where=sa.text("retry_at IS NOT NULL")
        ),
        sa.Index("documents_by_space", "space"),
    )
    op.create_table(
        "contents",
        sa.Column("document_id", sa.BigInteger, _document(), primary_key=True),
        sa.Column("file", sa.LargeBinary),
        sa.Column("source", sa.Text),
    )
    op.create_table(
        "chunks",
        sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
        sa.Column("document_id", sa.BigInteger, _document(), nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("heading", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("page", sa.Integer),
        sa.Column("space", sa.BigInteger, nullable=False),
        sa.Column("embed_key", sa.LargeBinary),
        sa.Column("embedding", HALFVEC(), nullable=False),
        sa.UniqueConstraint("document_id", "position", name="chunks_in_order"),
        sa.Index("chunks_by_embed_key", "embed_key"),
    )
    # A search reads text and vector together, so neither should move to a TOAST table.
    op.execute("ALTER TABLE chunks SET (toast_tuple_target = 8160)")
    op.create_table(
        "spare_vectors",
        sa.Column("embed_key", sa.LargeBinary, nullable=False),
        sa.Column("embedding", HALFVEC(), nullable=False),
        sa.Column("freed_at", moment, nullable=False, server_default=now),
        sa.Index("spare_vectors_by_embed_key", "embed_key"),
    )
    op.create_table(
        "tombstones",
        sa.Column("collection", sa.Text, primary_key=True),
        sa.Column("path", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "embedders",
        sa.Column("identity", sa.Text, primary_key=True),
        sa.Column("probe", ARRAY(sa.Float), nullable=False),
        sa.Column("adopted_at", moment, nullable=False),
    )


def _document() -> sa.ForeignKey:
    return sa.ForeignKey("documents.id", ondelete="CASCADE")


def downgrade() -> None:
    for table in ("embedders", "tombstones", "spare_vectors", "chunks", "contents"):
        op.drop_table(table)
    op.drop_table("documents")
    op.drop_table("collections")

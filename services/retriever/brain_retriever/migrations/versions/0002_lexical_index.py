"""The lexical index."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "chunk_terms",
        sa.Column("chunk_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("document_id", sa.BigInteger, nullable=False, index=True),
        sa.Column("terms", sa.ARRAY(sa.BigInteger), nullable=False),
        sa.Column("impacts", sa.ARRAY(sa.SmallInteger), nullable=False),
        sa.Column("labels", sa.ARRAY(sa.BigInteger), nullable=False),
    )
    op.create_table(
        "postings",
        sa.Column("term", sa.BigInteger, primary_key=True),
        sa.Column("impact", sa.SmallInteger, primary_key=True),
        sa.Column("chunk_id", sa.BigInteger, primary_key=True),
    )
    op.create_table(
        "term_counts",
        sa.Column("term", sa.BigInteger, nullable=False, index=True),
        sa.Column("chunks", sa.BigInteger, nullable=False),
    )


def downgrade() -> None:
    for table in ("term_counts", "postings", "chunk_terms"):
        op.drop_table(table)

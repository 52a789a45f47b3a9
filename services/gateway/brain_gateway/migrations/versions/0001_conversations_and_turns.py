"""Conversations and the record of their turns."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0001"
down_revision = None

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("title", sa.Text, nullable=False, server_default=""),
        sa.Column("listed", sa.Boolean, nullable=False, server_default=sa.true()),
        sa.Column("given_history", JSONB),
        sa.Column("turn_count", sa.Integer, nullable=False, server_default="0"),
        sa.Column("created_at", _TIME, nullable=False, server_default=sa.func.now()),
        sa.Column("updated_at", _TIME, nullable=False, server_default=sa.func.now()),
    )
    op.create_table("deleted_conversations", sa.Column("id", sa.Uuid, primary_key=True))
    op.create_table(
        "query_log",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column(
            "conversation_id",
            sa.Uuid,
            sa.ForeignKey("conversations.id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("slot", sa.Integer, nullable=False),
        sa.Column("retry_of", sa.Uuid),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("sent_steer", JSONB),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("answer", sa.Text, nullable=False, server_default=""),
        sa.Column("deflected", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("top_score", sa.Double),
        sa.Column("details", JSONB, nullable=False, server_default="{}"),
        sa.Column("error", JSONB),
        sa.Column("why", JSONB),
        sa.Column("timings", JSONB, nullable=False, server_default="{}"),
        sa.Column("owes_steer", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("gap", sa.Text),
        sa.Column("created_at", _TIME, nullable=False, server_default=sa.func.clock_timestamp()),
        sa.Column("started_at", _TIME),
        sa.Column("dispatched_at", _TIME),
        sa.Column("finished_at", _TIME),
        sa.UniqueConstraint("conversation_id", "position"),
    )
    for name, column, condition in (
        ("open", "conversation_id", "status IN ('queued', 'running')"),
        ("owes_steer", "conversation_id", "owes_steer"),
        ("gaps", "created_at", "gap IS NOT NULL"),
    ):
        op.create_index(
            f"ix_query_log_{name}", "query_log", [column], postgresql_where=sa.text(condition)
        )


def downgrade() -> None:
    for table in ("query_log", "deleted_conversations", "conversations"):
        op.drop_table(table)

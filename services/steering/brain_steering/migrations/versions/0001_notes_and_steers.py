"""Tuning notes, steers and the turns' claims on them."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0001"
down_revision = None

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "steering_notes",
        sa.Column("id", sa.Uuid, primary_key=True, server_default=sa.func.gen_random_uuid()),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("created_at", _TIME, nullable=False, server_default=sa.func.now()),
    )
    op.create_table(
        "steers",
        sa.Column("conversation_id", sa.Uuid, primary_key=True),
        sa.Column("scope", sa.Text, primary_key=True),
        sa.Column("steer", JSONB),
        sa.Column("set_at", _TIME, nullable=False),
    )
    op.create_table(
        "steer_claims",
        sa.Column("turn_id", sa.Uuid, primary_key=True),
        sa.Column("conversation_id", sa.Uuid, nullable=False, index=True),
        sa.Column("steers", JSONB, nullable=False),
        sa.Column("once_set_at", _TIME),
        sa.Column("released", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("created_at", _TIME, nullable=False, server_default=sa.func.now()),
    )


def downgrade() -> None:
    for table in ("steer_claims", "steers", "steering_notes"):
        op.drop_table(table)

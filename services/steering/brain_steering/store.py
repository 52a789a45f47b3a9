"""The steering service's tables."""

from sqlalchemy import Boolean, Column, DateTime, MetaData, Table, Text, Uuid, false, func
from sqlalchemy.dialects.postgresql import JSONB

metadata = MetaData()

steering_notes = Table(
    "steering_notes",
    metadata,
    Column("id", Uuid, primary_key=True, server_default=func.gen_random_uuid()),
    Column("note", Text, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
)

# A used or cleared steer keeps its row, empty, so that `set_at` still shows what came later.
steers = Table(
    "steers",
    metadata,
    Column("conversation_id", Uuid, primary_key=True),
    Column("scope", Text, primary_key=True),
    Column("steer", JSONB(none_as_null=True)),
    Column("set_at", DateTime(timezone=True), nullable=False),
)

# What each turn was given, so that a redelivered turn gets the same.
steer_claims = Table(
    "steer_claims",
    metadata,
    Column("turn_id", Uuid, primary_key=True),
    Column("conversation_id", Uuid, nullable=False, index=True),
    Column("steers", JSONB, nullable=False),
    Column("once_set_at", DateTime(timezone=True)),
    Column("released", Boolean, nullable=False, server_default=false()),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
)

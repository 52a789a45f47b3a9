"""The gateway service's Alembic history."""

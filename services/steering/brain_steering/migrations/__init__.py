"""The steering service's Alembic history."""

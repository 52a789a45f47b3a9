"""The Alembic history of the retriever's tables."""

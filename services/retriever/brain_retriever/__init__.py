"""Indexing, search and the gate. Internal: use the routes or the subjects."""

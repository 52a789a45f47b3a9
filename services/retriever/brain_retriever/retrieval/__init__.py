"""Finds the passages for a question, and decides whether they cover it. All names are internal."""

"""Tuning notes and steers. Internal: use the routes or the subjects."""

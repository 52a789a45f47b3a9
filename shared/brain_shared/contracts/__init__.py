"""Subjects and payloads. The JSON is public and only ever grows; the classes are internal."""

"""The prompt and the model call. Internal: use the routes or the subjects."""

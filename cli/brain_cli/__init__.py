"""The `brain` command. Its flags are public; its Python names are internal."""

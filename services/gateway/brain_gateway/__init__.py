"""HTTP, the page and the order of turns. Internal: use the routes."""

"""Makes a collection match a folder, as a client of the gateway."""

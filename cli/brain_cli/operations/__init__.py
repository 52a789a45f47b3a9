"""What the commands that connect straight to Postgres and NATS do."""

"""`brain serve` and `brain migrate`: one part, against your own Postgres and NATS."""

from enum import StrEnum
from typing import Annotated

import typer


class Service(StrEnum):
    GATEWAY = "gateway"
    RETRIEVER = "retriever"
    COMPOSER = "composer"
    STEERING = "steering"


def serve(service: Annotated[Service, typer.Argument(help="The service to run.")]) -> None:
    """Run one service against BOR_NATS_URL and BOR_DATABASE_URL."""
    from brain_launcher import services

    services.serve(service.value)


def migrate() -> None:
    """Create or update the tables at BOR_DATABASE_URL."""
    from brain_launcher import services

    services.migrate()
    typer.echo("The tables are up to date.")


def register(app: typer.Typer) -> None:
    app.command()(serve)
    app.command()(migrate)

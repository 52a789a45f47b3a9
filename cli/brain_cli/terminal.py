"""Printing text that others wrote: a note or a model must not be able to drive the terminal."""

import json
import re
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from brain_shared.contracts.base import Payload

# Control characters but tab and newline, the marks that reorder a line, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Works a character at a time, so an escape that is split over two tokens is caught too."""
    return _UNSAFE.sub("\ufffd", text.replace("\r", ""))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def say(text: str = "", *, bold: bool = False, colour: str | None = None) -> None:
    """A line of the result. Styles reach a terminal only."""
    typer.secho(printable(text), bold=bold or None, fg=colour)


def remark(text: str) -> None:
    """A line about the result, on standard error."""
    typer.secho(printable(text), dim=True, err=True)


def say_json(payload: "Payload", **more: object) -> None:
    typer.echo(json.dumps(more | payload.model_dump(mode="json"), indent=2, default=str))

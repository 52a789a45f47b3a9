"""Turns pydantic's findings into one sentence."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from brain_shared.contracts.base import MessageT
from brain_shared.errors import Invalid


def invalid_request(problems: Iterable[Mapping[str, Any]]) -> Invalid:
    """Names each field and what is wrong with it, but never repeats its value."""
    causes = [
        ".".join(str(part) for part in problem["loc"] if part != "body")
        + f": {problem['msg'].removeprefix('Value error, ')}"
        for problem in problems
    ]
    return Invalid("invalid_request", "; ".join(c.removeprefix(": ") for c in causes[:5]) + ".")


def checked(kind: type[MessageT], **fields: object) -> MessageT:
    """Builds a payload from a user's input."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise invalid_request(error.errors()) from None

"""Turns pydantic's findings into one sentence."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from pydantic import ValidationError

from brain_shared.contracts.base import MessageT
from brain_shared.errors import Invalid


def invalid_request(problems: Iterable[Mapping[str, Any]]) -> Invalid:
    """Names each field and what is wrong with it, but never repeats its value."""
    return Invalid("invalid_request", "; ".join(map(_cause, islice(problems, 5))) + ".")


def _cause(problem: Mapping[str, Any]) -> str:
    parts = [str(part) for part in problem["loc"]]
    # FastAPI puts the part of the request in front.
    where = ".".join(parts[1:] if parts[1:] and parts[0] in ("body", "query", "path") else parts)
    if problem["type"] == "string_unicode":
        return f"{where} must not contain a lone surrogate, which is not valid Unicode"
    if problem["type"] == "value_error":
        return f"{where} {problem['msg'].removeprefix('Value error, ')}".lstrip()
    return f"{where}: {problem['msg']}"


def checked(kind: type[MessageT], **fields: object) -> MessageT:
    """Builds a payload from a user's input."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise invalid_request(error.errors()) from None

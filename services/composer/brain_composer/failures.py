"""The ways in which a model call fails, each with its code and what to do about it."""

import re
from typing import cast

from brain_shared.errors import BrainError
from brain_shared.logs import without_credentials

_MAX_DETAIL_CHARS = 300
_OVERLONG = re.compile(
    r"context[ _](length|size|window)|maximum context|max_model_len|(prompt|input) is too long",
    re.IGNORECASE,
)


class ModelFailure(BrainError):
    status = 502


def detail(body: object) -> str:
    """The server's own words, from any of the usual shapes of an error."""
    while isinstance(body, dict):
        fields = cast("dict[str, object]", body)
        body = fields.get("error") or fields.get("message") or fields.get("detail") or str(fields)
    printable = "".join(char if char.isprintable() else " " for char in str(body or "")[:2000])
    return without_credentials(" ".join(printable.split()))[:_MAX_DETAIL_CHARS].rstrip(".")


def unreachable(url: str, cause: object) -> ModelFailure:
    return ModelFailure(
        "model_unreachable",
        f"The chat model at {without_credentials(url)} is not answering ({detail(cause)}). "
        "Check that it is running, and BOR_LLM_BASE_URL.",
    )


def refused(status: int, body: object) -> ModelFailure:
    said = ": ".join(filter(None, [f"HTTP {status}", detail(body)]))
    if status in (401, 403):
        message = f"The chat model's server refused access ({said}). Check BOR_LLM_API_KEY."
        return ModelFailure("model_unauthorized", message)
    if status == 404:
        return ModelFailure(
            "model_not_found",
            f"The chat model was not found ({said}). "
            "Check BOR_LLM_MODEL, and that BOR_LLM_BASE_URL has its `/v1`.",
        )
    if status in (429, 503):
        message = f"The chat model is busy or over its quota ({said}). Try again shortly."
        return ModelFailure("model_busy", message)
    return reported(said)


def reported(body: object) -> ModelFailure:
    said = detail(body)
    if _OVERLONG.search(said):
        return ModelFailure(
            "prompt_too_long",
            f"The prompt is too long for the chat model ({said}). "
            "Lower BOR_LLM_CONTEXT_TOKENS to the window that its server really has.",
        )
    return ModelFailure("model_error", f"The chat model failed ({said}). Try again.")


def stalled(seconds: float, *, started: bool) -> ModelFailure:
    if started:
        message = f"The chat model stalled for {seconds:g} s in mid-answer. Try again."
    else:
        message = (
            f"The chat model wrote nothing in {seconds:g} s. "
            "Try again, or raise BOR_LLM_TIMEOUT_SECONDS."
        )
    return ModelFailure("model_timeout", message)


def broke_off(cause: str) -> ModelFailure:
    message = f"The chat model broke off before the end of its answer ({cause}). Try again."
    return ModelFailure("model_broke_off", message)


def not_a_stream() -> ModelFailure:
    message = "The chat model's server sent something other than an answer. Check BOR_LLM_BASE_URL."
    return ModelFailure("model_error", message)


def empty(*, cut_short: bool) -> ModelFailure:
    if cut_short:
        return ModelFailure(
            "model_empty",
            "The chat model ran out of tokens while still reasoning. "
            "Raise BOR_LLM_ANSWER_TOKENS and BOR_LLM_CONTEXT_TOKENS.",
        )
    return ModelFailure("model_empty", "The chat model gave an empty answer. Try again.")

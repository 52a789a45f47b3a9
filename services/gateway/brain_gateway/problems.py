"""Answers every failure with `{code, message}`."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from brain_shared.errors import BrainError

_RETRY_AFTER = {"Retry-After": "2"}
_ADVICE = {
    400: "The body could not be read. Send JSON in UTF-8.",
    404: "There is no such route. /openapi.json lists them all.",
    405: "This route does not take that method. /openapi.json lists them all.",
}


def _response(
    status: int, code: str, message: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    # A message may quote input that is not valid Unicode.
    body = {"code": code, "message": message.encode(errors="replace").decode()}
    return JSONResponse(body, status, headers or (_RETRY_AFTER if status in (429, 503) else None))


def _describe(problem: Mapping[str, Any]) -> str:
    where = ".".join(str(part) for part in problem["loc"][1:])
    if not where and problem["loc"] == ("body",):
        return "The body must be a JSON object, sent as `Content-Type: application/json`"
    if problem["type"] == "string_unicode":
        return f"{where} must not contain a lone surrogate, which is not valid Unicode"
    if problem["type"] == "value_error":
        return f"{where} {problem['msg'].removeprefix('Value error, ')}"
    return f"{where}: {problem['msg']}"


def explain_failures(app: FastAPI) -> None:
    async def refused(_: Request, error: BrainError) -> JSONResponse:
        return _response(error.status, error.code, error.message)

    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        problems = error.errors()
        if problems[0]["type"] == "json_invalid":
            reason = problems[0]["ctx"]["error"]
            return _response(422, "invalid_json", f"The body is not valid JSON: {reason}.")
        return _response(422, "invalid_request", "; ".join(map(_describe, problems[:5])) + ".")

    async def http_error(_: Request, error: HTTPException) -> JSONResponse:
        status = error.status_code
        message = _ADVICE.get(status, error.detail)
        return _response(status, HTTPStatus(status).name.lower(), message, error.headers)

    async def fault(_: Request, __: Exception) -> JSONResponse:
        return _response(500, "internal_error", "Brain hit a fault. Its log has the details.")

    app.exception_handler(BrainError)(refused)
    app.exception_handler(RequestValidationError)(invalid)
    app.exception_handler(HTTPException)(http_error)
    app.exception_handler(Exception)(fault)

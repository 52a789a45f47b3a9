"""Error responses for code that runs outside the app's own handlers, and for `/v1`."""

from starlette.responses import JSONResponse

from brain_shared.errors import BrainError


def openai_error(error: BrainError) -> dict[str, object]:
    """Brain's `code` and `message`, and the same again where OpenAI clients look."""
    problem = {"code": error.code, "message": error.message}
    kind = "invalid_request_error" if error.status < 500 else "server_error"
    return {**problem, "error": {**problem, "type": kind, "param": None}}


def refusal(error: BrainError, path: str, retry_after: int = 1) -> JSONResponse:
    problem = {"code": error.code, "message": error.message}
    response = JSONResponse(
        openai_error(error) if path.startswith("/v1/") else problem, error.status
    )
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if error.status in (429, 503):
        response.headers["Retry-After"] = str(retry_after)
    return response

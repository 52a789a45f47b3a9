"""Errors that keep their code and message across the bus, HTTP and the terminal."""


class BrainError(Exception):
    """A failure that a user may see: a stable `code`, and a `message` that says what to do."""

    status = 500

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Unauthorized(BrainError):
    status = 401


class Forbidden(BrainError):
    status = 403


class NotFound(BrainError):
    status = 404


class Conflict(BrainError):
    status = 409


class TooLarge(BrainError):
    status = 413


class Invalid(BrainError):
    status = 422


class Overloaded(BrainError):
    status = 429


class Unavailable(BrainError):
    """Something that the work depends on is down. The same call may succeed later."""

    status = 503


class StorageFull(BrainError):
    status = 507


def error_for_status(status: int, code: str, message: str) -> BrainError:
    """Rebuilds an error on the far side of the bus or of HTTP."""
    kinds = (kind for kind in BrainError.__subclasses__() if kind.status == status)
    error = next(kinds, BrainError)(code, message)
    error.status = status
    return error

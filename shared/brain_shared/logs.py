"""One-line logs that name their service and, inside a turn, that turn."""

import logging
import re
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import UUID

_turn_id: ContextVar[UUID | None] = ContextVar("turn_id", default=None)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")


def without_credentials(text: str) -> str:
    """Hides the user and password of every URL in the text."""
    return _URL_CREDENTIALS.sub("***@", text)


@contextmanager
def logging_turn(turn_id: UUID | None) -> Generator[None]:
    token = _turn_id.set(turn_id)
    try:
        yield
    finally:
        _turn_id.reset(token)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        turn_id = _turn_id.get()
        record.turn = f"turn={turn_id} " if turn_id else ""
        return without_credentials(super().format(record))


def configure_logging(service: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(f"%(asctime)s %(levelname)s {service} %(turn)s%(message)s"))
    # Libraries stay at WARNING: below it they log request bodies and headers.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in (f"brain_{service}", "brain_shared"):
        logging.getLogger(package).setLevel(level)

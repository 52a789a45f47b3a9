"""Background tasks with an owner."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from brain_shared.errors import BrainError

log = logging.getLogger(__name__)


class Tasks:
    """Holds tasks, logs their failures, and ends them on request."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[object]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[object]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("a background task failed", exc_info=error)

    async def close(self, grace: float = 0) -> None:
        """Lets the tasks run on for `grace` seconds, then cancels them."""
        if self._running and grace:
            await asyncio.wait(self._running, timeout=grace)
        # Some libraries swallow a cancellation that coincides with their own timeout.
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running, timeout=1)

    async def aclose(self) -> None:
        await self.close(grace=1)


@asynccontextmanager
async def in_background(work: Coroutine[Any, Any, object]) -> AsyncGenerator[None]:
    """Runs `work` for as long as the block lasts."""
    tasks = Tasks()
    tasks.spawn(work)
    try:
        yield
    finally:
        await tasks.close()


async def every(seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
    """Does a chore again and again, whatever became of the last try."""
    while True:
        await asyncio.sleep(seconds)
        try:
            await chore()
        except BrainError as error:
            log.debug("a chore is put off: %s", error)
        except Exception:
            log.exception("a chore failed")

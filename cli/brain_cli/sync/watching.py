"""Notices that something in a folder may have changed."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, asynccontextmanager

from watchfiles import awatch  # pyright: ignore[reportUnknownVariableType]

log = logging.getLogger(__name__)

# Network file systems send no events for what other machines write.
RESCAN_SECONDS = 30
POLL_SECONDS = 1.5
# An editor's save is several steps. They are taken together once it is this quiet...
_QUIET_MILLISECONDS = 100
# ...or after this long, in a folder that is never quiet.
_LONGEST_WAIT_MILLISECONDS = 800


@asynccontextmanager
async def next_change(folders: Sequence[str]) -> AsyncGenerator[asyncio.Task[None]]:
    """A task that ends at the first change, from now on, directly inside one of the folders.

    The system's own recursion would follow links, and spend its watches on ignored trees.
    """
    stop = asyncio.Event()
    waiting = asyncio.create_task(_wait(folders, stop))
    await asyncio.sleep(0)  # The watches are set in the task's first step.
    try:
        yield waiting
    finally:
        stop.set()
        waiting.cancel()
        await asyncio.wait([waiting])


async def _wait(folders: Sequence[str], stop: asyncio.Event) -> None:
    changes = awatch(
        *folders,
        watch_filter=None,
        recursive=False,
        step=_QUIET_MILLISECONDS,
        debounce=_LONGEST_WAIT_MILLISECONDS,
        rust_timeout=RESCAN_SECONDS * 1000,
        yield_on_timeout=True,
        stop_event=stop,
    )
    try:
        async with aclosing(changes):
            await anext(changes, None)
    except Exception as error:  # A folder went, a name is not UTF-8, or watches ran out.
        log.debug("polling, since watching failed: %s", error)
        await asyncio.sleep(POLL_SECONDS)

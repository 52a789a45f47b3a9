"""`brain status`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from brain_cli.options import JsonOption, UrlOption, with_gateway
from brain_cli.terminal import one_line, say, say_json
from brain_shared.errors import Unavailable

if TYPE_CHECKING:
    from brain_shared.contracts.api import SystemStatus


def status(as_json: JsonOption = False, url: UrlOption = None) -> None:
    """Show the replicas, the queues, the model and the index.

    Exits 1 if a service has no replica.
    """
    system = with_gateway(url, lambda client: client.status())
    if as_json:
        say_json(system)
    else:
        for label, text in _rows(system):
            say(f"{label:10}{text}")
    if missing := [name for name, count in system.replicas.items() if not count]:
        message = f"No replica answers for: {', '.join(missing)}. Run `brain doctor`."
        raise Unavailable("service_missing", message)


def _rows(system: "SystemStatus") -> Iterator[tuple[str, str]]:
    yield "Replicas", ", ".join(f"{name} {count}" for name, count in system.replicas.items())
    model, index = system.model, system.index
    yield "Model", one_line(": ".join(filter(None, [model.state, model.name]))) if model else "?"
    if model and model.notice:
        yield "", one_line(model.notice)
    if index:
        counts = f"{index.documents:,} notes, {index.chunks:,} passages, {index.pending:,} pending"
        yield "Index", counts
        yield "Embedder", one_line(index.embedder)
        if index.notice:
            yield "", one_line(index.notice)
    else:
        yield "Index", "?"
    width = max((len(queue.subject) for queue in system.queues), default=0)
    for position, queue in enumerate(system.queues):
        depth = f"{queue.waiting:,} waiting, {queue.in_progress:,} in progress"
        yield "" if position else "Queues", f"{queue.subject:{width}}  {depth}"
    yield "Parked", f"{system.parked:,}"


def register(app: typer.Typer) -> None:
    app.command()(status)

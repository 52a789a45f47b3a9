"""`brain ask`."""

from typing import Annotated
from uuid import UUID

import typer

from brain_cli.options import JsonOption, TextArgument, UrlOption, text_from, with_gateway


def ask(
    text: TextArgument = None,
    conversation: Annotated[
        UUID | None,
        typer.Option("--conversation", "-c", metavar="ID", help="Continue this conversation."),
    ] = None,
    steer: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A direction for this answer only.")
    ] = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
) -> None:
    """Ask your notes a question.

    A terminal gets the answer as it is written, and a pipe gets it once it is finished, each with
    its sources. The conversation's id and other remarks go to standard error. Ctrl-C stops the
    answer. A question that the notes don't cover is labelled so, and still exits 0.
    """
    from brain_cli.answering import show_turn
    from brain_shared.contracts.api import ChatRequest
    from brain_shared.validation import checked

    request = checked(
        ChatRequest,
        message=text_from(text),
        conversation_id=conversation,
        steer=None if steer is None else {"text": steer},
    )
    with_gateway(url, lambda client: show_turn(client.ask(request), as_json))


def register(app: typer.Typer) -> None:
    app.command()(ask)

"""`brain steer`."""

from typing import Annotated, Literal
from uuid import UUID

import typer

from brain_cli.options import JsonOption, UrlOption, text_from, with_gateway
from brain_cli.terminal import one_line, say, say_json
from brain_shared.errors import Invalid


def steer(
    conversation: Annotated[
        UUID, typer.Option("--conversation", "-c", metavar="ID", help="The conversation to steer.")
    ],
    text: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TEXT", help="`-` reads standard input. Leave it out to see the active steers."
        ),
    ] = None,
    scope: Annotated[
        Literal["once", "conversation"] | None,
        typer.Option(help="The next answer only (the default), or every later one."),
    ] = None,
    silent: Annotated[
        bool, typer.Option("--silent", help="Keep the steer's line out of the transcript.")
    ] = False,
    clear: Annotated[
        bool, typer.Option("--clear", help="Remove both steers, or that of --scope.")
    ] = False,
    as_json: JsonOption = False,
    url: UrlOption = None,
) -> None:
    """Shape the next answer, or a whole conversation, without asking."""
    from brain_shared.contracts.steering import SteerDraft
    from brain_shared.validation import checked

    if clear and text:
        raise Invalid("invalid_request", "Give a steer's text or --clear, not both.")
    if clear:
        active = with_gateway(url, lambda client: client.clear_steers(conversation, scope))
    elif text:
        draft = checked(SteerDraft, text=text_from(text), scope=scope or "once", silent=silent)
        active = with_gateway(url, lambda client: client.set_steer(conversation, draft))
    else:
        active = with_gateway(url, lambda client: client.steers(conversation))
    if as_json:
        say_json(active)
        return
    if active.conversation:
        say(f"This conversation: {one_line(active.conversation.text)}")
    if active.once:
        say(f"The next answer: {one_line(active.once.text)}")
    if not (active.once or active.conversation):
        say("No steer is active.")


def register(app: typer.Typer) -> None:
    app.command()(steer)

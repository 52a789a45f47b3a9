"""`brain tune`."""

from typing import Annotated
from uuid import UUID

import typer

from brain_cli.options import JsonOption, TextArgument, UrlOption, text_from, with_gateway
from brain_cli.terminal import one_line, remark, say, say_json


def add(text: TextArgument = None, as_json: JsonOption = False, url: UrlOption = None) -> None:
    """Save a tuning note, and print its id."""
    from brain_shared.contracts.steering import NoteDraft
    from brain_shared.validation import checked

    draft = checked(NoteDraft, note=text_from(text))
    note = with_gateway(url, lambda client: client.add_tuning_note(draft))
    if as_json:
        say_json(note)
    else:
        say(str(note.id))
        remark("Saved — future answers will follow this.")


def list_notes(as_json: JsonOption = False, url: UrlOption = None) -> None:
    """List the tuning notes, newest first."""
    tuning = with_gateway(url, lambda client: client.tuning_notes())
    if as_json:
        say_json(tuning)
        return
    if not tuning.notes:
        remark("No tuning notes yet. Add one with `brain tune add TEXT`.")
    for note in tuning.notes:
        state = "" if note.applied else "(left out: over the cap) "
        say(f"{note.id}  {note.created_at.astimezone():%Y-%m-%d}  {state}{one_line(note.note)}")


def remove(
    note_id: Annotated[UUID, typer.Argument(metavar="ID", help="From `brain tune list`.")],
    url: UrlOption = None,
) -> None:
    """Delete a tuning note."""
    with_gateway(url, lambda client: client.delete_tuning_note(note_id))
    remark("Deleted.")


def register(app: typer.Typer) -> None:
    tune = typer.Typer(
        help="Standing instructions that every answer follows.", no_args_is_help=True
    )
    tune.command("add")(add)
    tune.command("list")(list_notes)
    tune.command("rm")(remove)
    app.add_typer(tune, name="tune")

"""`brain up`: everything, in the foreground."""

from pathlib import Path
from typing import Annotated

import typer

from brain_shared.errors import Invalid

DataDirOption = Annotated[
    Path | None,
    typer.Option(
        help="Where Brain keeps its data. Default: BOR_DATA_DIR, or your user data folder."
    ),
]


def up(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="[DIR]...", help="Folders to keep in sync.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(help="The address to listen on. Default: BOR_HOST, else 127.0.0.1."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, help="The port; 0 picks a free one. Default: BOR_PORT, else 8000."
        ),
    ] = None,
    data_dir: DataDirOption = None,
    gateways: Annotated[int, typer.Option(min=1, help="Gateways, on consecutive ports.")] = 1,
    retrievers: Annotated[int, typer.Option(min=1, help="Retriever processes.")] = 1,
    composers: Annotated[int, typer.Option(min=1, help="Composer processes.")] = 1,
    no_sample: Annotated[
        bool, typer.Option("--no-sample", help="Leave an empty index without the sample notes.")
    ] = False,
) -> None:
    """Run all of Brain, and keep each DIR in sync."""
    for folder in folders or []:
        if not folder.is_dir():
            raise Invalid("not_a_folder", f"{folder} is not a folder.")

    from brain_cli.foreground import run_in_foreground
    from brain_launcher.instance import Options

    options = Options(data_dir, host, port, gateways, retrievers, composers)
    run_in_foreground(options, folders or [], sample=not no_sample)


def register(app: typer.Typer) -> None:
    app.command()(up)

"""`reelkin`: every command under one name."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from offline.commands.console import run

# Imported only when chosen, since most of a short command's time would go to the others' imports.
_COMMANDS = {
    "demo": ("cli.demo", "Build a model of the sample if needed, and serve it on this machine."),
    "build": ("offline.build_index", "Build a model from your ratings."),
    "serve": ("cli.serve", "Serve the current model."),
    "evaluate": ("offline.evaluate", "Compare methods on your data."),
    "export": ("cli.export", "Write every user's top movies to Parquet or CSV."),
    "token": ("cli.token", "Make a token with which an app calls the API for one viewer."),
    "models": ("cli.models", "List the model versions, or roll back."),
    "backup": ("cli.backup", "Write the database of live ratings to a file."),
    "restore": ("cli.restore", "Replace the database of live ratings with a backup."),
    "upgrade": ("cli.upgrade", ""),  # left out of the help, since only the server needs it
}


def main(argv: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if argv is None else argv)

    def hand_over() -> None:
        import_module(_COMMANDS[words[0]][0]).main(words[1:])

    app = typer.Typer(add_completion=False, callback=_reelkin, invoke_without_command=True)
    unparsed = {"allow_extra_args": True, "ignore_unknown_options": True}
    for name, (_, about) in _COMMANDS.items():
        app.command(name, help=about, hidden=not about, add_help_option=False, context_settings=unparsed)(hand_over)
    run(app, "reelkin", words or ["--help"])


def _reelkin(show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    """Movie recommendations over HTTP. Each command has its own --help."""
    if show_version:
        print(version("reelkin"))
        raise typer.Exit


if __name__ == "__main__":
    main()

"""`reelkin models`: list the versions, or roll back."""

from functools import partial
from typing import Annotated

from rich.console import Console
from rich.table import Table
from typer import Argument, Typer

from offline.commands.console import run
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.settings import load_settings

app = Typer(add_completion=False, help="Manage the versions in REELKIN_MODEL_DIR.")
main = partial(run, app, "reelkin models")


@app.command("list")
def list_versions() -> None:
    """Show the versions on disk, newest first."""
    folder = ModelFolder(load_settings().model_dir)
    if not (manifests := folder.manifests()):
        print(f"There is no model in {folder.path}. {folder.how_to_build()}")
        return
    table = Table("", "Version", "Space", "Ratings", "Users", "Movies", "Source", box=None, pad_edge=False)
    for manifest in manifests:
        counts = manifest.counts
        table.add_row(
            "*" if [manifest.version] == folder.names()[:1] else "",
            manifest.version,
            manifest.space,
            *(f"{count:,}" for count in (counts.ratings, counts.users, counts.movies)),
            manifest.source + " (simulated)" * manifest.simulated,
        )
    Console(markup=False, highlight=False, width=200).print(table)


@app.command()
def rollback(
    version: Annotated[str | None, Argument(help="By default, the one before the current one.")] = None,
) -> None:
    """Make an earlier version current. Running servers follow."""
    print(f"Model {ModelFolder(load_settings().model_dir).roll_back(version).version} is now current.")

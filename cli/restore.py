"""`reelkin restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from offline.commands.console import command
from reelkin.base.settings import load_settings
from reelkin.live.backups import restore


@command("reelkin restore")
def main(file: Annotated[Path, Argument(exists=True, dir_okay=False, help="From `reelkin backup`.")]) -> None:
    """Replace the database of live ratings with a backup. Whoever has been erased since stays erased."""
    rows, erasures = restore(load_settings(), file)
    print(f"Restored {rows:,} rows from {file}. Erasures that were made since, and are kept: {erasures:,}.")

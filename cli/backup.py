"""`reelkin backup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from offline.commands.console import command
from reelkin.base.errors import InputError
from reelkin.base.settings import load_settings
from reelkin.live.backups import back_up


@command("reelkin backup")
def main(file: Annotated[Path, Argument(dir_okay=False, help="It is replaced once the backup is whole.")]) -> None:
    """Write the database of live ratings to a file. Servers can go on writing."""
    if not file.parent.is_dir():
        raise InputError(f"there is no folder {file.parent}")
    print(f"Backed up {back_up(load_settings(), file):,} rows to {file}.")

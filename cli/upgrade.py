"""`reelkin upgrade`, which a server runs when it is given a version of an earlier release."""

from pathlib import Path

from offline.commands.console import command
from offline.upgrading import upgrade


@command("reelkin upgrade")
def main(original: Path, target: Path) -> None:
    """Fit the version in the folder ORIGINAL again, into the folder TARGET."""
    upgrade(original, target)

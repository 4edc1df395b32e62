from pathlib import Path

from offline.commands.console import command
from offline.upgrading import upgrade


@command("python -m offline.upgrading")
def main(original: Path, target: Path) -> None:
    """Fit the version in the folder ORIGINAL again, into the folder TARGET."""
    upgrade(original, target)


main()

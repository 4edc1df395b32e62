"""`reelkin models`: list the versions, or roll back."""

import argparse
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from offline.commands.console import Parser, run_command
from reelkin.artifacts.versions import BUILD_ONE, ModelFolder
from reelkin.base.settings import load_settings


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="reelkin models", description="Manage the versions in REELKIN_MODEL_DIR.")
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="show the versions on disk, newest first")
    rollback = actions.add_parser("rollback", help="make an earlier version current; running servers follow")
    rollback.add_argument("version", nargs="?", help="(default: the one before the current)")
    run_command(parser, _run, argv)


def _run(arguments: argparse.Namespace) -> None:
    folder = ModelFolder(load_settings().model_dir)
    if arguments.action == "rollback":
        print(f"Model {folder.roll_back(arguments.version).version} is now current.")
    elif manifests := folder.manifests():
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
    else:
        print(f"There is no model in {folder.path}. {BUILD_ONE}")

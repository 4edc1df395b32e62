"""`reelkin`: every command under one name."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from offline.commands.console import Parser

# Imported only when chosen, since most of a short command's time would go to the others' imports.
_COMMANDS = {
    "demo": ("offline.commands.demo", "build a model of the sample if needed, and serve it on this machine"),
    "build": ("offline.build_index", "build a model from a ratings file"),
    "serve": ("offline.commands.serve", "serve the current model"),
    "evaluate": ("offline.evaluate", "compare methods on your data"),
    "export": ("offline.commands.export", "write every user's top movies to Parquet or CSV"),
    "models": ("offline.commands.models", "list the model versions, or roll back"),
}


def main(argv: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = Parser(
        prog="reelkin",
        description="Movie recommendations from nearest neighbors.",
        epilog="commands:\n" + "\n".join(f"  {name:<10}{about}" for name, (_, about) in _COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=version("reelkin"))
    parser.add_argument("command", choices=_COMMANDS, metavar="COMMAND", help="each has its own --help")
    command = parser.parse_args(words[:1] or ["--help"]).command
    import_module(_COMMANDS[command][0]).main(words[1:])

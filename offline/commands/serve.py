"""`reelkin serve`: uvicorn, with the server's application named."""

import argparse
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

import uvicorn
from filelock import FileLock

from offline.commands.console import Parser, at_least, run_command
from reelkin.base.settings import load_settings

LOOPBACK = "127.0.0.1"

_LAST_PORT = 65_535


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="reelkin serve", description="Serve the current model, and each new one as it is built.")
    parser.add_argument("--host", default=LOOPBACK, help=f"(default: {LOOPBACK})")
    add_port_option(parser)
    parser.add_argument("--workers", type=at_least(1), default=1, help="processes, which share the model's memory")
    parser.add_argument("--access-log", action="store_true", help="log every request, with the user id in its path")
    parser.add_argument(
        "--key-file", type=Path, metavar="FILE", help="if REELKIN_API_KEY is unset, use this file's, made up if missing"
    )
    run_command(parser, _run, argv)


def add_port_option(parser: argparse.ArgumentParser) -> None:
    def port(text: str) -> int:
        if (number := at_least(1)(text)) > _LAST_PORT:
            raise argparse.ArgumentTypeError(f"the last port is {_LAST_PORT}")
        return number

    parser.add_argument("--port", type=port, default=8000, help="(default: 8000)")


def serve(host: str, port: int, workers: int = 1, *, access_log: bool = False) -> None:
    uvicorn.run("app.main:app", host=host, port=port, workers=workers, access_log=access_log)


def new_key() -> str:
    return secrets.token_urlsafe(24)


def _run(arguments: argparse.Namespace) -> None:
    if load_settings().api_key is None and arguments.key_file:
        os.environ["REELKIN_API_KEY"] = _kept_key(arguments.key_file)
    serve(arguments.host, arguments.port, arguments.workers, access_log=arguments.access_log)


def _kept_key(path: Path) -> str:
    """Replicas that start together agree on one key."""
    with FileLock(f"{path}.lock"):
        path.touch(0o600)
        if not path.read_text().strip():
            path.write_text(f"{new_key()}\n")
        return path.read_text().strip()

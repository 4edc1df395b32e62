"""`reelkin serve`: uvicorn, with the server's application named."""

import os
import resource
import secrets
from pathlib import Path
from typing import Annotated

import uvicorn
from filelock import FileLock
from typer import Option

from offline.commands.console import command
from reelkin.base.settings import load_settings

LOOPBACK = "127.0.0.1"

_SHUTDOWN_SECONDS = 9  # for requests under way. Docker waits 10.
_OPEN_FILES = 10_240  # each connection is one. A shell allows as few as 256, and macOS at most this many.

Port = Annotated[int, Option(min=1, max=65_535, help="The port to listen on.")]


@command("reelkin serve")
def main(
    host: Annotated[str, Option(help="The address to listen on.")] = LOOPBACK,
    port: Port = 8000,
    workers: Annotated[int, Option(min=1, help="Processes, which share the model's memory.")] = 1,
    access_log: Annotated[bool, Option("--access-log", help="Log every request, with the user in its path.")] = False,
    key_file: Annotated[
        Path | None, Option(help="If REELKIN_API_KEY is unset, use the key in this file, which is made if missing.")
    ] = None,
) -> None:
    """Serve the current model, and each new one as it is built."""
    if load_settings().api_key is None and key_file:
        os.environ["REELKIN_API_KEY"] = _kept_key(key_file.expanduser())
    serve(host, port, workers, access_log=access_log)


def serve(host: str, port: int, workers: int = 1, *, access_log: bool = False) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
    uvicorn.run(
        "app.main:app",
        host=host,
        port=port,
        workers=workers,
        http="app.serving.connections:Connection",
        access_log=access_log,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )


def new_key() -> str:
    return secrets.token_urlsafe(24)


def _kept_key(path: Path) -> str:
    """Replicas that start together agree on one key."""
    with FileLock(f"{path}.lock"):
        path.touch(0o600)
        if not path.read_text().strip():
            path.write_text(f"{new_key()}\n")
        return path.read_text().strip()

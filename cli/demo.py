"""`reelkin demo`: from nothing to a page in the browser."""

import os
import shutil
import socket
import threading
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from typer import Option

from cli.serve import LOOPBACK, Port, new_key, serve
from offline.building import Job, build
from offline.commands.console import command
from offline.fitting.options import FitOptions
from offline.reading.options import DataOptions
from offline.sample.traffic import play
from reelkin.base.errors import InputError
from reelkin.base.settings import load_settings

_FOLDER = Path(".demo")
_TRAFFIC_FOLDER = _FOLDER / "traffic"

Traffic = Annotated[bool, Option("--traffic", help="Play simulated viewers against it, to fill the page's Results.")]


@command("reelkin demo")
def main(source: DataOptions, port: Port = 8000, traffic: Traffic = False) -> None:
    """Build a model if needed and serve it on this machine. Its model and database stay apart, in .demo."""
    _check_free(port)
    if traffic:
        if not source.is_sample:
            raise InputError("--traffic simulates the built-in sample's viewers, so it can't be given your own data")
        shutil.rmtree(_TRAFFIC_FOLDER, ignore_errors=True)  # each run starts afresh, and leaves the plain demo alone
    folder = _TRAFFIC_FOLDER if traffic else _FOLDER
    given = load_settings().api_key
    key = given.get_secret_value() if given else new_key()
    os.environ.pop("REELKIN_DATABASE_URL", None)
    os.environ.update(REELKIN_MODEL_DIR=str(folder), REELKIN_API_KEY=key, REELKIN_PUBLIC_READS="true")
    build(Job(load_settings(), source, FitOptions(), force=True, if_changed=True))

    address = f"http://{LOOPBACK}:{port}"
    if source.is_sample:
        print("\nThe sample's films are real. Its viewers and their ratings are simulated.")
    # A key of the user's own may be a real one, so it is never printed.
    print(f"\n  Try it    {address}/{'' if given else f'#key={quote(key)}'}\n  API docs  {address}/docs\n", flush=True)
    if traffic:
        print("Simulated viewers are about to use it. See what they do under Results.\n", flush=True)
        threading.Thread(target=play, args=(address, key.split()[0]), name="traffic", daemon=True).start()
    serve(LOOPBACK, port)


def _check_free(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise InputError(f"can't listen on port {port} ({os.strerror(error.errno or 0)}): give --port") from None

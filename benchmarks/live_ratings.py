"""What a backlog of live ratings costs a server: `python -m benchmarks.live_ratings --models DIR`.

The model is served twice, from a database of the benchmark's own: with live ratings for a few users only, then with
the whole backlog. Both runs ask about the same users, who have the same histories in both.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from itertools import chain, count, islice
from pathlib import Path
from urllib.parse import quote

import numpy as np
import psutil
from pydantic import SecretStr

from offline.console import Parser, at_least, run_command
from reelkin.live.records import Rating
from reelkin.live.store import LiveStore
from reelkin.model import Model
from reelkin.settings import Settings
from reelkin.versions import ModelFolder

_ASKED = 1_000  # users of each kind
_BATCH = 20_000
_ROUNDS = 3


def main() -> None:
    parser = Parser(prog="python -m benchmarks.live_ratings", description=__doc__)
    parser.add_argument("--models", type=Path, required=True, metavar="DIR", help="a folder with a built model")
    parser.add_argument("--ratings", type=at_least(1), default=1_000_000, help="the size of the backlog")
    parser.add_argument("--per-user", type=at_least(1), default=20, help="live ratings for each user who has any")
    run_command(parser, _run, None)


def _run(arguments: argparse.Namespace) -> None:
    model = ModelFolder(arguments.models).load_current().model
    stored = np.random.default_rng(0).permutation(list(model.data.users)).tolist()
    asked = min(_ASKED, len(stored) // 2)
    everyone = chain(stored[asked:], (f"new-{number}" for number in count()))
    raters = list(islice(everyone, max(asked, arguments.ratings // arguments.per_user)))
    reads = {
        "List, no live ratings": [f"/users/{quote(user, safe='')}/recommendations" for user in stored[:asked]],
        "List, live ratings": [f"/users/{quote(user, safe='')}/recommendations" for user in raters[:asked]],
    }
    with tempfile.TemporaryDirectory() as folder:
        url, runs = f"sqlite:///{folder}/live.db", []
        for users in (raters[:asked], raters[asked:]):
            _write(url, model, users, arguments.per_user)
            rounds = [_measure(arguments.models, url, reads) for _ in range(_ROUNDS)]
            runs.append({name: statistics.median(one[name] for one in rounds) for name in rounds[0]})
    print(f"| | {asked * arguments.per_user:,} live ratings | {len(raters) * arguments.per_user:,} | Ratio |")
    print("|---|---|---|---|")
    for (name, few), many in zip(runs[0].items(), runs[1].values(), strict=True):
        print(f"| {name} | {few:.2f} | {many:.2f} | {many / few:.2f} |")


def _write(url: str, model: Model, users: list[str], per_user: int) -> None:
    rng, movies = np.random.default_rng(1), list(model.data.movies)
    stars = model.baseline.highest if model.baseline else None
    drawn = (rng.choice(len(movies), min(per_user, len(movies)), replace=False) for _ in users)
    ratings = (
        (user, Rating(movies[row], stars, None)) for user, rows in zip(users, drawn, strict=True) for row in rows
    )
    with LiveStore(Settings(database_url=SecretStr(url))) as store:
        while batch := list(islice(ratings, _BATCH)):
            store.rate(batch, time.time())


def _measure(models: Path, url: str, reads: dict[str, list[str]]) -> dict[str, float]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {"REELKIN_MODEL_DIR": str(models), "REELKIN_DATABASE_URL": url, "REELKIN_PUBLIC_READS": "true"}
    command = [sys.executable, "-m", "uvicorn", "app.main:app", f"--port={port}", "--log-level=warning"]
    start = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | settings) as server:
        process = psutil.Process(server.pid)
        try:
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                while not _is_listening(connection) and server.poll() is None:
                    time.sleep(0.02)
                _milliseconds(connection, "/readyz")
                figures = {"Ready, s": time.perf_counter() - start, "Ready, CPU s": sum(process.cpu_times()[:2])}
                for name, paths in reads.items():
                    figures[f"{name}, ms"] = statistics.median(_milliseconds(connection, path) for path in paths)
            own = (area.anonymous for area in process.memory_maps())
            return figures | {"Private memory, MB": sum(own) / 1e6}
        finally:
            server.terminate()


def _is_listening(connection: HTTPConnection) -> bool:
    try:
        connection.connect()
    except ConnectionRefusedError:
        return False
    return True


def _milliseconds(connection: HTTPConnection, path: str) -> float:
    start = time.perf_counter()
    connection.request("GET", path)
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        sys.exit(f"error: {path} answered {response.status}: {body.decode()}")
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    main()

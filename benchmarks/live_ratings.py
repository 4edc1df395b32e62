"""What a backlog of live ratings costs a server: `python -m benchmarks.live_ratings --models DIR`.

The model is served twice, from a database of the benchmark's own: with live ratings for a few users only, then with
the whole backlog. Both runs ask about the same users, who have the same histories in both.
"""

import argparse
import statistics
import tempfile
import time
from itertools import chain, count, islice
from pathlib import Path
from urllib.parse import quote

import numpy as np
from pydantic import SecretStr

from benchmarks.processes import Server, serving
from offline.commands.console import Parser, at_least, run_command
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.settings import Settings
from reelkin.live.records import Rating
from reelkin.live.store import LiveStore
from reelkin.models.model import Model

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
    with serving({"REELKIN_MODEL_DIR": str(models), "REELKIN_DATABASE_URL": url}) as server:
        figures = {"Ready, s": server.ready_seconds}
        for name, paths in reads.items():
            figures[f"{name}, ms"] = statistics.median(_milliseconds(server, path) for path in paths)
        return figures | {"Private memory, MB": server.private_bytes() / 1e6}


def _milliseconds(server: Server, path: str) -> float:
    start = time.perf_counter()
    server.ask("GET", path)
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    main()

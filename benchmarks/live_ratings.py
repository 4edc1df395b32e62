"""What a backlog of live ratings costs a server: `python -m benchmarks.live_ratings --models DIR`.

A copy of the model is served twice, with a database of its own: with live ratings for a few users only, then with
the whole backlog. Both runs ask about the same users, who have the same histories in both.
"""

import math
import statistics
import time
from itertools import chain, count, islice
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from benchmarks.client import Request, get
from benchmarks.processes import copy_of, serving, settings_for
from offline.commands.console import command
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.settings import Settings
from reelkin.data.events import DAY, Action
from reelkin.live.records import Arrival, Event
from reelkin.live.store import LiveStore
from reelkin.models.model import Model

_ASKED = 1_000  # users of each kind
_BATCH = 20_000
_ROUNDS = 3


@command("python -m benchmarks.live_ratings")
def main(
    models: Annotated[Path, Option(metavar="DIR", help="A folder with a built model.")],
    ratings: Annotated[int, Option(min=1, help="The size of the backlog.")] = 1_000_000,
    per_user: Annotated[int, Option(min=1, help="Live ratings for each user who has any.")] = 20,
) -> None:
    """Time a server's start and its lists, with few live ratings and with many."""
    model = ModelFolder(models).load_current().model
    stored = np.random.default_rng(0).permutation(list(model.data.users)).tolist()
    asked = min(_ASKED, len(stored) // 2)
    everyone = chain(stored[asked:], (f"new-{number}" for number in count()))
    raters = list(islice(everyone, max(asked, ratings // per_user)))
    reads = {
        "List, no live ratings": [get("users", user, "recommendations") for user in stored[:asked]],
        "List, live ratings": [get("users", user, "recommendations") for user in raters[:asked]],
    }
    with copy_of(models) as served:
        runs = []
        for users in (raters[:asked], raters[asked:]):
            _write(served, model, users, per_user)
            rounds = [_measure(served, reads) for _ in range(_ROUNDS)]
            runs.append({name: statistics.median(one[name] for one in rounds) for name in rounds[0]})
    print(f"| | {asked * per_user:,} live ratings | {len(raters) * per_user:,} | Ratio |")
    print("|---|---|---|---|")
    for (name, few), many in zip(runs[0].items(), runs[1].values(), strict=True):
        print(f"| {name} | {few:.2f} | {many:.2f} | {many / few:.2f} |")


def _write(models: Path, model: Model, users: list[str], per_user: int) -> None:
    rng, movies = np.random.default_rng(1), list(model.data.movies)
    stars, now = model.data.scale.highest if model.data.scale else math.nan, time.time()
    drawn = (rng.choice(len(movies), min(per_user, len(movies)), replace=False) for _ in users)
    pairs = ((user, movies[row]) for user, rows in zip(users, drawn, strict=True) for row in rows)
    arrivals = (Arrival(Event(*pair, Action.WATCH, stars), now - rng.random() * DAY) for pair in pairs)
    with LiveStore(Settings(model_dir=models, database_url=None)) as store:
        while batch := list(islice(arrivals, _BATCH)):
            store.write(batch)


def _measure(models: Path, reads: dict[str, list[Request]]) -> dict[str, float]:
    with serving(settings_for(models)) as server:
        figures = {"Ready, s": server.ready_seconds}
        for name, requests in reads.items():
            figures[f"{name}, ms"] = 1000 * statistics.median(map(server.seconds_for, requests))
        return figures | {"Private memory, MB": server.private_bytes() / 1e6}


if __name__ == "__main__":
    main()

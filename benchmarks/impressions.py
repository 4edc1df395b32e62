"""What measuring costs one worker: `python -m benchmarks.impressions --models DIR`.

A copy of the model is served with a database of its own. Its users have had some days of impressions. Then more arrive
at a steady rate, between which single ratings are timed.
"""

import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from benchmarks.client import Request, get, path_of
from benchmarks.processes import Server, copy_of, serving, settings_for
from offline.commands.console import command
from reelkin.artifacts.versions import ModelFolder
from reelkin.data.events import DAY

_USERS = 10_000
_SHOWN = 20  # movies in an impression, out of 100 for each user
_ENTRIES = 50  # in a request
_ASKED = 1_000


@command("python -m benchmarks.impressions")
def main(
    models: Annotated[Path, Option(help="A model folder.")],
    rate: Annotated[int, Option(min=1_000, help="Shown movies a second.")] = 50_000,
    seconds: Annotated[int, Option(min=1, max=60)] = 10,
) -> None:
    """Time impressions, and ratings and lists beside them."""
    data, random = ModelFolder(models).load_current().model.data, np.random.default_rng(0)
    stored, movies = list(data.users)[:_ASKED], np.array(list(data.movies))
    users = stored + [f"viewer-{number}" for number in range(_USERS - len(stored))]
    pools = random.choice(movies, (_USERS, 100))

    def show(rows: Sequence[int], age: int = 0) -> None:
        shown = {"list": "benchmark", "timestamp": time.time() - age * DAY}
        entries = [{"user": users[at], "movies": random.choice(pools[at], _SHOWN).tolist(), **shown} for at in rows]
        server.ask("POST", "/impressions", {"impressions": entries})

    def rate_one(pause: float = 0) -> float:
        time.sleep(pause)
        path = path_of("users", f"rater-{random.integers(_USERS)}", "ratings", movies[0])
        return 1000 * server.seconds_for(Request("PUT", path))

    def ask_for_lists() -> None:
        for user in stored * 3:
            server.send(get("users", user, "recommendations"))

    def show_steadily() -> None:
        start = time.monotonic()
        for number in range(rate * seconds // (_ENTRIES * _SHOWN)):
            time.sleep(max(start + number * _ENTRIES * _SHOWN / rate - time.monotonic(), 0))
            show(random.integers(_USERS, size=_ENTRIES).tolist())
            busy.append(rate_one())
        server.ask("GET", "/report")
        print(f"{rate * seconds:,} shown movies were written within {time.monotonic() - start:.1f} s")

    with copy_of(models) as served, serving(settings_for(served)) as server:
        ask_for_lists()
        plain = _cpu_seconds(server, ask_for_lists)
        for age in range(10, 0, -1):
            show(range(_USERS), age)
            server.ask("GET", "/report")
        sunk = _cpu_seconds(server, ask_for_lists)
        for name, took in (("no impressions", plain), ("movies passed over", sunk)):
            print(f"A list with {name}: {1e6 * took / 3 / len(stored):.0f} us of CPU")
        quiet, busy = [rate_one(0.02) for _ in range(200)], list[float]()
        print(f"They took {_cpu_seconds(server, show_steadily) / seconds:.0%} of a core, with the ratings")
    for name, times in (("alone", quiet), ("among impressions", busy)):
        print(f"A rating {name}: median {statistics.median(times):.1f} ms, 99% within {np.quantile(times, 0.99):.1f}")


def _cpu_seconds(server: Server, work: Callable[[], None]) -> float:
    before = server.cpu_seconds()
    work()
    return server.cpu_seconds() - before


if __name__ == "__main__":
    main()

"""Speed beside the peers: `python -m benchmarks.peers.speed --ratings PATH`. Needs wrk, taskset and two idle cores.

Each server is one worker on the first core, and wrk loads it from the second, on 16 connections.
"""

import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import orjson
import pandas as pd
import scipy.sparse as sp
import surprise
from sklearn.preprocessing import MultiLabelBinarizer
from typer import Option

from benchmarks.client import Request, get, path_of
from benchmarks.peers import data, libraries
from benchmarks.peers.load import load
from benchmarks.processes import Server, serving
from offline.commands.console import command
from offline.reading.options import DataOptions
from reelkin.catalog.movie import Movie

_PEER = "benchmarks.peers.server:app"
_REQUESTS = 30_000  # in a round
_VISIT = 50  # ratings
_SCREENS = {  # asked of a build with the catalog
    "home": ("Home pages", "ALS, with six rows from one scoring"),
    "similar": ("Similar movies", "implicit's ALS behind FastAPI"),
}
_KINDS = {  # those that write come last
    "stored": ("Stored users' lists", "implicit's ALS behind FastAPI"),
    "live": ("Visitors' lists", "implicit's ALS behind FastAPI"),
    "predict": ("Predictions", "an empty FastAPI route"),
    "mixed": ("Stored users' lists, with 1 request in 50 a rating", "ALS, and a bare SQLite insert"),
    "writes": ("Ratings, each on disk before its reply", "a bare SQLite insert behind FastAPI"),
}


@command("python -m benchmarks.peers.speed")
def main(
    source: DataOptions,
    rounds: Annotated[int, Option(min=1, help="Figures are their medians.")] = 3,
    seconds: Annotated[int, Option(min=1, help="Of each round.")] = 4,
) -> None:
    """Time the default build and server, and the peers'. A ratio above 1 favors Reelkin."""
    table, movies = data.read(source)
    table, rng = table.dropna(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryDirectory() as other:
        plain, ours = data.build(table, (), folder := Path(name))
        theirs = _build_peers(folder)
        print("| | Reelkin | Peer | Ratio | The peer is |\n|---|---|---|---|---|")
        figures = f"{ours:.1f} | {theirs:.1f} | {theirs / ours:.2f}"
        print(f"| From file to model, s | {figures} | implicit's ALS plus Surprise's SVD |")
        detailed, _ = data.build(table, movies.values(), Path(other))
        _save_details(movies, folder)
        peer_settings = {"PEER_DIR": name, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        for settings, kinds in ((detailed, _SCREENS), (plain, _KINDS)):
            with serving(settings, core=0) as reelkin, serving(peer_settings, _PEER, core=0) as peer:
                for kind, (label, rival) in kinds.items():
                    figures = _race(reelkin, peer, kind, [_requests(kind, table, rng) for _ in range(rounds)], seconds)
                    print(f"| {label}, a second (p99, ms) | {figures} | {rival} |", flush=True)


def _race(reelkin: Server, peer: Server, kind: str, rounds: list[list[Request]], seconds: int) -> str:
    """Each one's rate, and their ratio. That of home pages is by the movies shown, since a longer page is more work."""
    speeds = []
    for asked in rounds:
        peer_asked = [get("readyz")] if kind == "predict" else asked
        speeds.append((load(reelkin, asked, seconds, core=1), load(peer, peer_asked, seconds, core=1)))
    ratio = np.median([first.per_second / second.per_second for first, second in speeds])
    rates = [f"{rate:,.0f} ({p99:.1f})" for rate, p99 in np.median(speeds, axis=0)]
    if kind == "home":
        lengths = [_page_length(server, rounds[0][:100]) for server in (reelkin, peer)]
        rates = [f"{rate}, of {length:.0f} movies" for rate, length in zip(rates, lengths, strict=True)]
        ratio *= lengths[0] / lengths[1]
    return " | ".join([*rates, f"{ratio:.2f}"])


def _page_length(server: Server, requests: list[Request]) -> float:
    return np.mean([sum(len(row["items"]) for row in server.ask(*request)["rows"]) for request in requests])


def _save_details(movies: dict[str, Movie], folder: Path) -> None:
    details = [movies[movie] for movie in orjson.loads((folder / "ids.json").read_bytes())[1]]
    np.save(folder / "genres.npy", MultiLabelBinarizer().fit_transform([movie.genres for movie in details]) > 0)
    np.save(folder / "years.npy", [movie.year or 0 for movie in details])


def _build_peers(folder: Path) -> float:
    """Seconds from the file to one model for lists and one for ratings, since Reelkin gives both."""
    start = time.perf_counter()
    table = pd.read_csv(folder / "ratings.csv", dtype={"user": str, "movie": str}, engine="pyarrow")
    seen, users, movies = libraries.interactions(table)
    libraries.fit_als(seen, 40 * (seen.nnz / 1e6) ** 0.5).save(folder / "als.npz")
    sp.save_npz(folder / "seen.npz", seen, compressed=False)
    (folder / "ids.json").write_bytes(orjson.dumps([users.tolist(), movies.tolist()]))
    libraries.fit_surprise(table, surprise.SVD(random_state=0))
    return time.perf_counter() - start


def _requests(kind: str, table: pd.DataFrame, rng: np.random.Generator) -> list[Request]:
    users = np.resize(rng.permutation(table.user.unique()), _REQUESTS)
    if kind == "live":
        return _visits(table, users, rng)
    requests = []
    for at, row in enumerate(table.sample(_REQUESTS, replace=True, random_state=rng).itertuples()):
        if kind == "predict":
            requests.append(get("predict", user=users[at], movie=row.movie))
        elif kind == "similar":
            requests.append(get("movies", row.movie, "similar", n=10))
        elif kind == "writes" or (kind == "mixed" and at % 50 == 0):
            requests.append(Request("PUT", path_of("users", users[at], "ratings", row.movie), {"rating": row.rating}))
        else:
            requests.append(get("users", users[at], "home" if kind == "home" else "recommendations", n=10))
    return requests


def _visits(table: pd.DataFrame, users: np.ndarray, rng: np.random.Generator) -> list[Request]:
    """Each history is a new draw from a real user's ratings, so that none repeats."""
    rows_of, movies, stars = table.groupby("user").indices, table.movie.to_numpy(), table.rating.to_numpy()
    drawn = (rng.permutation(rows_of[user])[: min(_VISIT, 1 + len(rows_of[user]) * 4 // 5)] for user in users)
    histories = ([{"movie": movies[row], "rating": float(stars[row])} for row in rows] for rows in drawn)
    return [Request("POST", "/recommendations", {"ratings": history, "n": 10}) for history in histories]


if __name__ == "__main__":
    main()

"""Accuracy beside the peers, on ratings that none of them saw: `python -m benchmarks.peers.accuracy --ratings PATH`.

| Protocol  | Training data                                   | Question                                             |
| random    | 80% of each user's ratings, undated             | the other 20%                                        |
| liked     | the same                                        | those of the 20% in the scale's top quarter          |
| new       | all but a tenth of the movies; details of all   | which of that tenth a user watched                   |
| returning | everything before one instant                   | a known user's next five movies                      |
| live      | the same                                        | the next five, from a history sent with the request  |
| stream    | the same, then each later rating over HTTP      | as for live                                          |
| ratings   | a random 90%, undated                           | the stars of the others                              |
"""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from typer import Option

from benchmarks.client import path_of
from benchmarks.peers import counters, data, libraries, splits
from benchmarks.peers.transformer import transformer_peers
from benchmarks.processes import Server, serving
from offline.commands.console import COMMA_SEPARATED, command
from offline.reading.options import DataOptions
from reelkin.catalog.movie import Movie

_BATCH = 1_000


class Protocol(StrEnum):
    RANDOM = auto()
    LIKED = auto()
    NEW = auto()
    RETURNING = auto()
    LIVE = auto()
    STREAM = auto()
    RATINGS = auto()


class Trial(NamedTuple):
    train: pd.DataFrame
    size: int
    ours: Callable[[Server], float]
    theirs: Callable[[], dict[str, float]]
    catalog: Iterable[Movie] = ()  # given only where movies with no ratings are at stake


@command("python -m benchmarks.peers.accuracy")
def main(
    source: DataOptions,
    protocol: Annotated[tuple[Protocol, ...], COMMA_SEPARATED, Option(metavar="LIST")] = tuple(Protocol),
    seed: int = 0,
    cut: Annotated[float, Option(min=0.1, max=0.99, help="The share of the ratings before the instant.")] = 0.9,
    transformer: Annotated[
        Path | None, Option(metavar="PYTHON", help="One that has RecTools. It adds SASRec to `returning` and `live`.")
    ] = None,
    minutes: Annotated[float, Option(min=0.1, help="The longest that SASRec may train.")] = 60,
) -> None:
    """Print nDCG@10, or RMSE for `ratings`. Ranking peers but SASRec get their best setting on the test cases."""
    table, movies = data.read(source)
    sasrec = {}
    if transformer and {Protocol.RETURNING, Protocol.LIVE} & set(protocol):
        train, returning, live = splits.cut_in_time(table, seed, cut)
        sasrec = transformer_peers(transformer, minutes, train, {Protocol.RETURNING: returning, Protocol.LIVE: live})
    print("| Protocol | Cases | Reelkin | Ratio to the first peer | Peers, best first |\n|---|---|---|---|---|")
    for name in protocol:
        trial, is_error = _plan(name, table, movies, seed, cut), name == Protocol.RATINGS
        with tempfile.TemporaryDirectory() as folder:
            settings, _ = data.build(trial.train, trial.catalog, Path(folder))
            with serving(settings) as server:
                ours = trial.ours(server)
        peers = sorted((trial.theirs() | sasrec.get(name, {})).items(), key=lambda peer: peer[1], reverse=not is_error)
        ratio = peers[0][1] / ours if is_error else ours / peers[0][1]
        figures = "; ".join(f"{peer} {score:.4f}" for peer, score in peers)
        print(f"| `{name}` | {trial.size:,} | {ours:.4f} | {ratio:.2f} | {figures} |", flush=True)


def _plan(protocol: Protocol, table: pd.DataFrame, movies: dict[str, Movie], seed: int, cut: float) -> Trial:
    def lists(server: Server, **options: Any) -> float:
        return splits.ndcg([_recommend(server, case, **options) for case in cases], cases)

    def peers() -> dict[str, float]:
        scores = libraries.ranking_peers(train, cases)
        on_likes = (
            libraries.ranking_peers(train, cases, splits.lowest_like(table)) if protocol == Protocol.LIKED else {}
        )
        return scores | {f"{peer} on likes": score for peer, score in on_likes.items()}

    if protocol == Protocol.RATINGS:
        train, test = splits.hold_out_ratings(table, seed)
        return Trial(train, len(test), lambda server: _rmse(server, test), lambda: libraries.rating_peers(train, test))
    if protocol == Protocol.NEW:
        train, cases, new = splits.hold_out_movies(table, seed)
        return Trial(
            train,
            len(cases),
            lambda server: lists(server, only=new),
            lambda: libraries.content_peers(train, cases, movies, new),
            movies.values(),
        )
    if protocol in (Protocol.RANDOM, Protocol.LIKED):
        train, cases = (splits.hold_out_liked if protocol == Protocol.LIKED else splits.hold_out_random)(table, seed)
        return Trial(train, len(cases), lists, peers)
    train, returning, live = splits.cut_in_time(table, seed, cut)
    cases = returning if protocol == Protocol.RETURNING else sorted(live, key=lambda case: case.place)
    if protocol != Protocol.STREAM:
        return Trial(train, len(cases), lists, peers)
    timeline = splits.in_time_order(table, seed)

    def streamed(server: Server) -> float:
        moments = _replay(server, timeline, len(train), movies, cases)
        return splits.ndcg([_recommend(server, case) for case in moments], cases)

    at_build = [movies[movie] for movie in train.movie.unique()]
    return Trial(train, len(cases), streamed, lambda: counters.live_peers(timeline, len(train), cases), at_build)


def _recommend(server: Server, case: splits.Case, **options: Any) -> list[str]:
    path, history = "/recommendations", case.history.drop(columns="user")
    if case.asked_at is not None:
        # Every gap in the history is kept, and the moment of asking becomes the present.
        options["ratings"] = _records(history.assign(timestamp=history.timestamp - case.asked_at + int(time.time())))
    elif "timestamp" not in history and len(history) % 2:
        options["ratings"] = _records(history)  # about half of the undated cases, so that both paths are scored
    else:
        path = path_of("users", case.user, "recommendations")
    return [item["movie"] for item in server.ask("POST", path, options)["items"]]


def _rmse(server: Server, test: pd.DataFrame) -> float:
    pairs = _records(test[["user", "movie"]])
    replies = (
        server.ask("POST", "/predict", {"pairs": pairs[at : at + _BATCH]}) for at in range(0, len(pairs), _BATCH)
    )
    predicted = [answer["rating"] for reply in replies for answer in reply["predictions"]]
    return float(np.sqrt(np.mean((predicted - test.rating.to_numpy()) ** 2)))


def _replay(
    server: Server, timeline: pd.DataFrame, built: int, movies: dict[str, Movie], cases: list[splits.Case]
) -> Iterator[splits.Case]:
    """Yields each case once all ratings before it are stored. A movie is added just before its first rating."""
    known, sent = set(timeline.movie[:built]), built
    for case in cases:
        for start in range(sent, case.place, _BATCH):
            rows = timeline[start : min(start + _BATCH, case.place)]
            for movie in map(movies.get, sorted(set(rows.movie) - known)):
                fields = {"title": movie.title or movie.id, "year": movie.year, "genres": movie.genres}
                server.ask("PUT", path_of("movies", movie.id), fields | {"attributes": movie.attributes})
                known.add(movie.id)
            server.ask("POST", "/ratings", {"ratings": _records(rows)})
        sent = case.place
        yield case


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.to_dict("records")  # orjson writes a missing rating, which is NaN, as null


if __name__ == "__main__":
    main()

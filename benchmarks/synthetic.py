"""Writes simulated ratings with skew and tastes: `python -m benchmarks.synthetic netflix|wide FILE.csv`.

Activity is log-normal and popularity follows a power law. Each movie belongs to one niche, and each user draws half of
their movies from three niches of their own. Movie `NICHE-RANK` is the RANK-th most popular overall.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from offline.commands.console import Parser, run_command


class Shape(NamedTuple):
    ratings: int
    users: int
    movies: int
    niches: int


SHAPES = {"netflix": Shape(100_000_000, 480_000, 17_770, 100), "wide": Shape(30_000_000, 200_000, 90_000, 500)}
_TASTES = 3
_CHUNK = 10_000  # users
_YEARS = 6 * 365 * 86_400


def main() -> None:
    parser = Parser(prog="python -m benchmarks.synthetic", description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("file", type=Path)
    run_command(parser, _run, None)


def _run(arguments: argparse.Namespace) -> None:
    with arguments.file.open("wb") as file:
        for number, chunk in enumerate(simulate(SHAPES[arguments.shape])):
            chunk.write_csv(file, include_header=not number)


def simulate(shape: Shape) -> Iterator[pl.DataFrame]:
    """User `A-B-C-NUMBER` has the niches A, B and C. The count of ratings comes out within about 1%."""
    rng = np.random.default_rng(0)
    appeal = (np.arange(shape.movies) + 150.0) ** -1.5
    niches = np.arange(shape.movies) % shape.niches
    names = pl.Series([f"{niche}-{rank}" for rank, niche in enumerate(niches)])
    quality, style = rng.normal(3.5, 0.4, shape.movies), rng.normal(0, 0.35, (shape.movies, 4))
    for first in range(0, shape.users, _CHUNK):
        tastes = rng.integers(shape.niches, size=(_CHUNK, _TASTES))
        activity = rng.lognormal(0, 1.1, _CHUNK).clip(max=40)
        wanted = np.ceil(activity / activity.mean() * shape.ratings / shape.users - 0.5).astype(int).clip(min=1)
        # More draws than wanted, since a user may draw a movie twice.
        users = np.repeat(np.arange(_CHUNK), 4 * wanted)
        movies = rng.choice(shape.movies, len(users), p=appeal / appeal.sum())
        own = rng.random(len(users)) < 0.5
        depths = np.arange(1, shape.movies // shape.niches + 1) ** -0.8
        ranks = rng.choice(len(depths), own.sum(), p=depths / depths.sum())
        movies[own] = ranks * shape.niches + tastes[users[own], rng.integers(_TASTES, size=own.sum())]
        drawn = pl.DataFrame({"user": users, "movie": movies}).unique(maintain_order=True)
        users, movies = drawn["user"].to_numpy(), drawn["movie"].to_numpy()
        kept = np.arange(len(users)) - np.searchsorted(users, users) < wanted[users]
        users, movies = users[kept], movies[kept]

        fit = (rng.normal(size=(_CHUNK, 4))[users] * style[movies]).sum(axis=1) / 2
        stars = quality[movies] + rng.normal(0, 0.4, _CHUNK)[users] + fit + rng.normal(0, 0.7, len(users))
        joined = rng.random(_CHUNK)[users]
        ids = pl.Series([f"{a}-{b}-{c}-{first + at}" for at, (a, b, c) in enumerate(tastes)])
        yield pl.DataFrame(
            {
                "user": ids.gather(users),
                "movie": names.gather(movies),
                "rating": np.rint(stars).clip(1, 5).astype(np.int8),
                "timestamp": (1e9 + _YEARS * (joined + (1 - joined) * rng.random(len(users)) ** 2)).astype(np.int64),
            }
        )


if __name__ == "__main__":
    main()

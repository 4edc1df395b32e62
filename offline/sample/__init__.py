"""The built-in sample: simulated viewers, so that a first run needs no download."""

import numpy as np
import polars as pl

from reelkin.catalog import Catalog, Movie


def simulate(seed: int = 0) -> tuple[pl.DataFrame, Catalog]:
    random = np.random.default_rng(seed)
    liked = random.integers(10, size=(1500, 1)) == np.arange(300) % 10
    users, movies = np.nonzero(random.random(liked.shape) < np.where(liked, 0.6, 0.05))
    stars = np.clip(np.round(random.normal(3 + liked[users, movies], 0.8)), 1, 5)
    times = random.integers(1_600_000_000, 1_700_000_000, len(users)).astype(float)
    table = pl.DataFrame({"user": users + 1, "movie": movies + 1, "rating": stars, "timestamp": times})
    catalog = Catalog.of(Movie(str(number), f"Film {number}") for number in range(1, 301))
    return table.cast({"user": pl.String, "movie": pl.String, "rating": pl.Float32}), catalog

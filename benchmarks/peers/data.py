"""Any input that a build can read, as a table that the peers take, and Reelkin built from a part of it."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.processes import run_reelkin, settings_for
from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.catalog.movie import Movie


def read(source: DataOptions) -> tuple[pd.DataFrame, dict[str, Movie]]:
    """The columns user, movie, rating and, if every row is dated, timestamp. Then each of those movies by its id."""
    data = read_data(source).data
    ratings = data.ratings.watches()
    columns = {
        "user": np.array(list(data.users), object).repeat(np.diff(ratings.offsets)),
        "movie": np.array(list(data.movies), object)[ratings.movies],
        "rating": ratings.stars.astype(float).round(5),
    }
    if ratings.times is not None and not np.isnan(ratings.times).any():
        columns["timestamp"] = ratings.times.astype(np.int64)
    movies = map(data.catalog.movie, np.unique(ratings.movies).tolist())
    return pd.DataFrame(columns), {movie.id: movie for movie in movies}


def build(train: pd.DataFrame, movies: Iterable[Movie], folder: Path) -> tuple[dict[str, str], float]:
    """From ratings.csv and, if there are any movies, a catalog in `folder`. Returns the settings and the seconds."""
    settings, options = settings_for(folder / "models"), ["--ratings", folder / "ratings.csv"]
    train.to_csv(folder / "ratings.csv", index=False)
    if rows := [
        {
            "movie": movie.id,
            "title": movie.title or movie.id,
            "year": movie.year,
            "genres": movie.genres,
            **movie.attributes,
        }
        for movie in movies
    ]:
        pl.DataFrame(rows, infer_schema_length=None).write_parquet(folder / "catalog.parquet")
        options += ["--movies", folder / "catalog.parquet"]
    return settings, run_reelkin(settings, "build", *options)[0]

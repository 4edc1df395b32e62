"""Small rating tables for the tests of reading, of spaces and of evaluation."""

import io

import numpy as np
import polars as pl

from offline.dataset.assembly import assemble
from offline.fitting.holdout import stored_viewer
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.models.names import SpaceName

SCHEMA = {"user": pl.String, "movie": pl.String, "rating": pl.Float32, "timestamp": pl.Float64}
CLASSIC = [space for space in SpaceName if space != SpaceName.LEARNED]


def dataset(rows, movies=()):
    """From (user, movie, rating[, timestamp]) tuples, or text such as "a,x,5 b,x,1"; and the catalog's Movies."""
    if isinstance(rows, str):
        rows = [(user, movie, float(stars)) for user, movie, stars in (row.split(",") for row in rows.split())]
    table = pl.DataFrame([(*row, None)[:4] for row in rows], schema=SCHEMA, orient="row")
    return assemble(table, movies)


def model_of(rows, space, **options):
    return fit_model(dataset(rows), FitOptions(space, **options)).model


def viewer_of(model, user):
    return stored_viewer(model.data.ratings, model.data.users.row(user))


def user_rows(ratings):
    """The user of each rating."""
    return np.repeat(np.arange(ratings.user_count), np.diff(ratings.offsets))


def watch_table(data):
    """Dense, by user and movie row: 1 where they watched it."""
    table = np.zeros((len(data.users), len(data.movies)))
    table[user_rows(data.ratings), data.ratings.movies] = 1
    return table


def rows_of(model, *movies):
    return np.array([model.data.movies.row(movie) for movie in movies], np.int32)


def saved(write):
    """The bytes of a file, from a frame's method such as `write_parquet`."""
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def camps(users=120, movies=40, seed=0):
    """Dated rows of two camps. Each watches most movies of its own parity and loves them, and dislikes a few others."""
    rng = np.random.default_rng(seed)
    return [
        (f"u{user:03}", str(3 * movie), float(rng.choice([4, 5] if own else [1, 2])), float(rng.integers(10**8)))
        for user in range(users)
        for movie in range(movies)
        if rng.random() < (0.6 if (own := user % 2 == movie % 2) else 0.08)
    ]

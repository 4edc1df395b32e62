"""A small world in which details decide who watches what: each user follows one genre, and one director in it."""

from functools import cache

import numpy as np

from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.catalog.movie import Movie
from reelkin.data.changes import RatingChanges
from reelkin.data.history import History
from reelkin.models.space import Viewer
from tests.support.tables import dataset, rows_of

GENRES = ("Horror", "Western", "Romance")
THIS_YEAR, NOW = 2020, 1_595_000_000.0
USERS = 180


def film(name, genre, director, year=2000, title=None):
    """A genre has the directors 0 and 1. The ids and the URL are there to be ignored."""
    serial = int.from_bytes(name.encode()[-5:], "little")
    attributes = {
        "directors": (f"{genre} director {director}",),
        "plot": f"A tale of {genre.lower()}ish things, told once again in the film called {name}",
        "external_id": float(serial),
        "poster": f"https://images.example/{name}.jpg",
    }
    return Movie(name, title or name, year, (genre,), attributes=attributes)


RATED = [film(f"{genre}{number}", genre, number % 2, 1990 + number % 30) for genre in GENRES for number in range(40)]
RATED[0], RATED[2] = (RATED[at]._replace(title=title) for at, title in ((0, "Night Shift"), (2, "Night Shift II")))
BACK_CATALOG = [film(f"old{genre}{director}", genre, director) for genre in GENRES for director in (0, 1)]
RELEASE = film("release", "Western", 0, THIS_YEAR)
ONCE_RATED = film("once", "Romance", 1)


def taste(user):
    """Their genre and director."""
    return GENRES[user % 3], user // 3 % 2


def rows():
    rng, given = np.random.default_rng(0), [("u000", "once", 3.0, NOW)]
    for user in range(USERS):
        genre, director = taste(user)
        for at, movie in enumerate(RATED):
            share, stars = (0.06, [1, 2]) if genre not in movie.genres else (0.2, [3, 4])
            share, stars = (0.5, [5, 5, 4]) if genre in movie.genres and at % 2 == director else (share, stars)
            if rng.random() < share:
                given.append((f"u{user:03}", movie.id, float(rng.choice(stars)), NOW - float(rng.integers(10**8))))
    return given


@cache
def studio():
    return fit_model(dataset(rows(), [*RATED, *BACK_CATALOG, RELEASE, ONCE_RATED]), FitOptions()).model


def added(model, *movies):
    """The model with these movies added live, and their rows."""
    new = range(len(model.data.movies), len(model.data.movies) + len(movies))
    return model.with_movies(dict(zip(new, movies, strict=True))), *new


def visitor(model, movies, stars=5.0):
    return Viewer(History.of(rows_of(model, *movies), stars), NOW)


def rated_live(model, users, movie, stars, dropped=()):
    """The model after `users`, by row, all gave one movie those stars. `dropped` are positions in its own ratings."""
    size = len(users)
    columns = np.int32(users), np.full(size, movie, np.int32), np.full(size, stars, np.float32), np.full(size, NOW)
    changes = RatingChanges(np.array(dropped, np.int64), *columns, np.zeros(size, np.uint8))
    return model.with_ratings(changes, max(len(model.data.movies), movie + 1))

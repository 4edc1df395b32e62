"""A site with enough movies to fill a home page: three tastes, family films that all of them like, and series."""

import random
from typing import NamedTuple

import polars as pl

from tests.support.commands import run
from tests.support.site import THEN, Site, ok

TASTES = "Horror", "Western", "Romance"


class Film(NamedTuple):
    movie: str
    title: str
    year: int
    genres: str
    series: str | None
    regions: str


# Horror0 to Horror49, and so on. A lower number is more watched, so each series' latest part is its most watched.
FILMS = {
    f"{genre}{number}": Film(
        f"{genre}{number}",
        f"{genre} story {number}",
        2020 - number,
        genre,
        f"{genre} saga {number % 2}" if number < 8 and genre in TASTES else None,
        "US" if number % 3 == 2 else "DE|US",
    )
    for genre in (*TASTES, "Family")
    for number in range(50)
}


def _ratings():
    """Users Horror-0 to Horror-59, and so on. All hate the horror that they try, its fans aside."""
    rng, rows = random.Random(0), []
    for taste in TASTES:
        for user in (f"{taste}-{number}" for number in range(60)):
            for genre in (*TASTES, "Family"):
                share, stars = {"Horror": (0.1, [1]), "Family": (0.4, [4, 4, 3]), taste: (0.6, [5, 5, 4])}.get(
                    genre, (0.1, [2, 3])
                )
                watched = [number for number in range(50) if rng.random() < share * (1 - number / 60)]
                rows += [(user, f"{genre}{number}", rng.choice(stars)) for number in watched]
    rng.shuffle(rows)
    return [(*row, THEN + 3600 * at) for at, row in enumerate(rows)]


def open_cinema(path):
    site = Site(path)
    pl.DataFrame(_ratings(), ["user", "movie", "rating", "timestamp"], orient="row").write_csv(path / "ratings.csv")
    pl.DataFrame(list(FILMS.values())).write_csv(path / "movies.csv")
    run(site, "build", "--ratings", path / "ratings.csv", "--movies", path / "movies.csv")
    return site


def predicted(client, user, movies):
    pairs = [{"user": user, "movie": movie} for movie in movies]
    return {one["movie"]: one["rating"] for one in ok(client.post("/predict", json={"pairs": pairs}))["predictions"]}


def out_of_order(movies, eligible):
    """Those that stand ahead of an earlier, eligible part of their series."""
    return [
        movie
        for place, movie in enumerate(movies)
        for other in set(eligible) - set(movies[:place])
        if FILMS[movie].series and FILMS[movie].series == FILMS[other].series and FILMS[other].year < FILMS[movie].year
    ]

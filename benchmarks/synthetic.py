"""Writes a simulated site's ratings.csv and movies.csv: `python -m benchmarks.synthetic SHAPE FOLDER`.

Activity is log-normal and popularity follows a power law. Each movie belongs to one niche, and each user draws half of
their movies from three niches of their own. Movie `NICHE-RANK` is the RANK-th most popular overall. A movie's genres,
people and plot follow its niche. A third of the rows are plays with no stars.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from offline.commands.console import command


class Shape(NamedTuple):
    ratings: int
    users: int
    movies: int
    niches: int
    unrated: int = 0  # entries that are only in the catalog. A fifth are episodes, and a few are not yet released.


SHAPES = {
    "small": Shape(100_000, 1_000, 2_000, 20, unrated=200),
    "streaming": Shape(1_000_000, 20_000, 6_000, 60, unrated=6_000),
    "catalog": Shape(2_000_000, 20_000, 10_000, 100, unrated=90_000),
    "netflix": Shape(100_000_000, 480_000, 17_770, 100),
    "wide": Shape(30_000_000, 200_000, 90_000, 500),
}
_TASTES = 3
_EPISODES, _SEASON = 20, 10  # in a show, and in one of its seasons
_CHUNK = 10_000  # users
_YEARS = 6 * 365 * 86_400
_GENRES = ["Action", "Comedy", "Crime", "Documentary", "Drama", "Horror", "Romance", "Sci-Fi", "Thriller", "Western"]
_REGIONS = ["DE", "ES", "FR", "GB", "IT", "US"]

ShapeName = Literal["small", "streaming", "catalog", "netflix", "wide"]


@command("python -m benchmarks.synthetic")
def main(shape: ShapeName, folder: Path) -> None:
    """Write a simulated site's ratings and catalog."""
    write_site(SHAPES[shape], folder)


def write_site(shape: Shape, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    made_up_catalog(shape).write_csv(folder / "movies.csv")
    rng = np.random.default_rng(2)
    with (folder / "ratings.csv").open("wb") as file:
        for number, chunk in enumerate(simulate(shape)):
            _with_plays(chunk, rng).write_csv(file, include_header=not number)


def _with_plays(ratings: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Seven plays in ten were finished. One rating in 50 comes with a play."""
    is_play, finished, both = (pl.Series(rng.random(len(ratings)) < share) for share in (1 / 3, 0.7, 0.02))
    reached = pl.when(finished).then(1).otherwise(pl.Series(rng.random(len(ratings)).round(2)))
    return ratings.with_columns(
        rating=pl.when(~is_play).then("rating"), progress=pl.when(is_play).then(reached).when(both).then(1)
    )


def made_up_catalog(shape: Shape) -> pl.DataFrame:
    rng, count = np.random.default_rng(1), shape.movies + shape.unrated
    ranks = np.arange(count)
    niches = ranks % shape.niches
    letters = rng.choice(list("aaeeiioubcdfghklmnprstw"), (50_000, 9))
    words = np.array(["".join(word[: 4 + at % 6]) for at, word in enumerate(letters)])

    def drawn(length: int, separator: str, own: bool) -> list[str]:
        """Words by Zipf's law: everyone's, or from the niche's own place in the vocabulary."""
        places = rng.zipf(1.2, (count, length)) + own * 97 * niches[:, None]
        return [separator.join(row) for row in words[places % len(words)].tolist()]

    def people(length: int) -> list[str]:
        """Each niche has its own, of whom a few are in many movies."""
        places = (rng.random((count, length)) ** 3 * length * count / shape.niches).astype(int)
        given, family = words[places % 997], words[(places * shape.niches + niches[:, None]) % len(words)]
        return ["|".join(row).title() for row in (given + " " + family).tolist()]

    ids = pl.Series([f"{niche}-{rank}" for rank, niche in enumerate(niches)])
    days = np.datetime64("1950-01-01") + rng.integers(58 * 365, size=count)
    days[count - shape.unrated // 100 :] = "2099-01-01"
    movies = pl.DataFrame(
        {
            "movie": ids,
            "title": [title.title() for title in drawn(3, " ", own=False)],
            "release_date": days,
            "genres": [
                f"{_GENRES[niche % 10]}|{other}"
                for niche, other in zip(niches, rng.choice(_GENRES, count), strict=True)
            ],
            "regions": ["|".join(rng.choice(_REGIONS, 3, replace=False)) for _ in ranks],
            "certification": rng.choice(["G", "PG", "PG-13", "R"], count),
            "runtime": rng.integers(70, 180, count),
            "series": [f"Series {rank // 30}" if rank % 10 == 0 else None for rank in ranks.tolist()],
            "directors": people(1),
            "cast": people(8),
            "keywords": drawn(6, "|", own=True),
            "plot": drawn(50, " ", own=True),
        }
    )
    show, place = np.divmod(np.arange(shape.unrated // 5), _EPISODES)
    episodes = {
        "movie": ids.slice(shape.movies, len(show)),
        "parent": ids.gather(show * 10 + 5),
        "season": place // _SEASON + 1,
        "episode": place % _SEASON + 1,
    }
    return movies.join(pl.DataFrame(episodes), "movie", "left", maintain_order="left") if len(show) else movies


def simulate(shape: Shape) -> Iterator[pl.DataFrame]:
    """User `A-B-C-NUMBER` has the niches A, B and C. The count of ratings comes out within about 1%."""
    rng = np.random.default_rng(0)
    appeal = (np.arange(shape.movies) + 150.0) ** -1.5
    niches = np.arange(shape.movies) % shape.niches
    names = pl.Series([f"{niche}-{rank}" for rank, niche in enumerate(niches)])
    quality, style = rng.normal(3.5, 0.4, shape.movies), rng.normal(0, 0.35, (shape.movies, 4))
    for first in range(0, shape.users, _CHUNK):
        size = min(_CHUNK, shape.users - first)
        tastes = rng.integers(shape.niches, size=(size, _TASTES))
        activity = rng.lognormal(0, 1.1, size).clip(max=40)
        wanted = np.ceil(activity / activity.mean() * shape.ratings / shape.users - 0.5).astype(int).clip(min=1)
        # More draws than wanted, since a user may draw a movie twice.
        users = np.repeat(np.arange(size), 4 * wanted)
        movies = rng.choice(shape.movies, len(users), p=appeal / appeal.sum())
        own = rng.random(len(users)) < 0.5
        depths = np.arange(1, shape.movies // shape.niches + 1) ** -0.8
        ranks = rng.choice(len(depths), own.sum(), p=depths / depths.sum())
        movies[own] = ranks * shape.niches + tastes[users[own], rng.integers(_TASTES, size=own.sum())]
        drawn = pl.DataFrame({"user": users, "movie": movies}).unique(maintain_order=True)
        users, movies = drawn["user"].to_numpy(), drawn["movie"].to_numpy()
        kept = np.arange(len(users)) - np.searchsorted(users, users) < wanted[users]
        users, movies = users[kept], movies[kept]

        fit = (rng.normal(size=(size, 4))[users] * style[movies]).sum(axis=1) / 2
        stars = quality[movies] + rng.normal(0, 0.4, size)[users] + fit + rng.normal(0, 0.7, len(users))
        joined = rng.random(size)[users]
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

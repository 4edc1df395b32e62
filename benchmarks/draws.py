"""Users, movies and words to ask about, drawn from a model's own data."""

import random
from collections.abc import Sequence
from typing import Any

from reelkin.catalog.movie import Movie
from reelkin.catalog.shows import shows_of
from reelkin.data.dataset import Dataset

FAMILY = {"regions": "DE", "certification": {"in": ["G", "PG"]}, "genres": {"not": ["Horror"]}}

_VISIT = 50  # ratings


class Draws:
    """Users are drawn alike, and movies as often as they are watched."""

    def __init__(self, data: Dataset) -> None:
        self.data, self.random, self._shows = data, random.Random(0), shows_of(data.catalog)
        self.stars = {"rating": data.scale.highest} if data.scale else {}

    def has(self, *attributes: str) -> bool:
        return all(self.data.catalog.attribute(name) is not None for name in attributes)

    def user(self) -> str:
        return self.users(1)[0]

    def users(self, count: int) -> list[str]:
        rows = range(len(self.data.users))
        return [self.data.users[row] for row in self.random.sample(rows, min(count, len(rows)))]

    def movie(self) -> str:
        return self.data.movies[self._row()]

    def movies(self, count: int) -> list[str]:
        return [self.movie() for _ in range(count)]

    def details(self, attributes: Sequence[str] = ()) -> Movie:
        return self.data.catalog.movie(self._row(), attributes)

    def playable(self) -> str:
        """A film, or an episode of a show."""
        episodes = self._shows.episodes(row := self._row()).tolist()
        return self.data.movies[self.random.choice(episodes or [row])]

    def visit(self) -> list[dict[str, Any]]:
        """Part of a user's history, as a visitor sends it."""
        rows = self.data.ratings.history(self.random.randrange(len(self.data.users))).movies.tolist()
        return [
            {"movie": self.data.movies[row], **self.stars} for row in self.random.sample(rows, min(_VISIT, len(rows)))
        ]

    def words(self, attribute: str, count: int) -> str:
        """The first words of a movie's text or list, or else its title."""
        movie = self.details([attribute])
        value = movie.attributes.get(attribute) or movie.title or movie.id
        return " ".join((value if isinstance(value, str) else value[0]).split()[:count])

    def _row(self) -> int:
        return int(self.data.ratings.movies[self.random.randrange(len(self.data.ratings))])

"""What is known about movies, apart from their ratings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import orjson

from reelkin.base.ids import Texts
from reelkin.base.tags import stored


class Movie(NamedTuple):
    id: str
    title: str | None = None
    year: int | None = None
    genres: tuple[str, ...] = ()
    hidden: bool = False


@stored("catalog")
@dataclass(frozen=True)
class Catalog:
    """The movies of the catalog file, rated or not. A rated movie may be missing from it."""

    records: Texts  # one JSON array for each movie, in id order

    @classmethod
    def of(cls, movies: Iterable[Movie]) -> Self:
        """Of movies with the same id, the last one counts."""
        by_id = {movie.id: movie for movie in movies}
        return cls(Texts.of(orjson.dumps(tuple(by_id[key])).decode() for key in sorted(by_id)))

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[Movie]:
        for movie_id, title, year, genres, hidden in map(orjson.loads, self.records):
            yield Movie(movie_id, title, year, tuple(genres), hidden)

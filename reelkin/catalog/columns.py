"""The catalog as a build stores it: arrays that every worker maps and shares."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Mask, Offsets, Rows
from reelkin.base.ids import IdMap, Texts
from reelkin.base.tags import stored
from reelkin.catalog.movie import RESERVED_NAMES, STRUCTURAL, Movie, Value
from reelkin.catalog.postings import Postings
from reelkin.catalog.text_index import TextIndex
from reelkin.catalog.title_index import TitleIndex
from reelkin.catalog.values import AttributeKind, common_kind, kind_of, labels_of, magnitude, scalar_of


def describes(name: str, filter_only: Sequence[str]) -> bool:
    """Whether an attribute says what a movie is like, and so is learned from and searched."""
    return name not in filter_only and name not in STRUCTURAL


@stored("column")
@dataclass(frozen=True)
class Column:
    """One attribute. Movie r has the labels `vocabulary[code]`, for the `codes[offsets[r]:offsets[r + 1]]`."""

    name: str
    kind: AttributeKind
    offsets: Offsets
    codes: Rows
    postings: Postings
    numbers: NDArray[np.float64]  # by movie row, NaN for none; empty unless it holds numbers or dates

    @classmethod
    def of(cls, name: str, values: Sequence[Value | None], kind: AttributeKind | None = None) -> Self:
        kind = kind or common_kind({kind_of(value) for value in values if value is not None})
        postings, offsets, codes = Postings.of(list(map(labels_of, values)))
        numbers = np.fromiter(map(magnitude, values), np.float64, len(values))
        unordered = kind != "number" and np.isnan(numbers).all()
        return cls(name, kind, offsets, codes, postings, np.empty(0) if unordered else numbers)

    @property
    def vocabulary(self) -> Texts:
        return self.postings.vocabulary

    def value(self, row: int) -> Any:
        codes = self.codes[self.offsets.item(row) : self.offsets.item(row + 1)].tolist()
        if not codes:
            return None
        label = self.postings.vocabulary.__getitem__
        return tuple(map(label, codes)) if self.kind == "list" else scalar_of(label(codes[0]), self.kind)


@stored("catalog")
@dataclass(frozen=True)
class Catalog:
    """A row for every movie of a dataset, rated or not."""

    ids: IdMap
    titles: Texts  # empty for none
    title_index: TitleIndex
    text_index: TextIndex
    years: Column
    genres: Column
    attributes: tuple[Column, ...]
    hidden: Mask
    listed: Mask  # False for a movie that only the ratings name
    show_uncatalogued: bool  # whether lists may hold such a movie
    filter_only: tuple[str, ...]  # attributes that are neither learned from nor searched, even if first set live

    @classmethod
    def of(
        cls,
        movies: Iterable[Movie],
        ids: IdMap | None = None,
        *,
        show_uncatalogued: bool = True,
        filter_only: Sequence[str] = (),
    ) -> Self:
        """With a row for each of `ids`, by default the movies' own. Of movies with one id, the last counts."""
        by_id = {movie.id: movie for movie in movies}
        ids = IdMap.of(sorted(by_id)) if ids is None else ids
        rows = [by_id.get(movie_id) or Movie(movie_id) for movie_id in ids]
        names = dict.fromkeys(name for movie in rows for name in movie.attributes if name not in RESERVED_NAMES)
        columns = tuple(Column.of(name, [movie.attributes.get(name) for movie in rows]) for name in names)
        worded = [column.name for column in columns if column.kind in ("text", "list")]
        return cls(
            ids,
            Texts.of(movie.title or "" for movie in rows),
            TitleIndex.of(rows),
            TextIndex.of(rows, ["genres", *(name for name in worded if describes(name, filter_only))]),
            Column.of("year", [movie.year for movie in rows], "number"),
            Column.of("genres", [movie.genres for movie in rows], "list"),
            columns,
            np.array([movie.hidden for movie in rows], np.bool_),
            np.array([movie.id in by_id for movie in rows], np.bool_),
            show_uncatalogued,
            tuple(filter_only),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Movie]:
        """The listed movies, in row order."""
        return map(self.movie, np.flatnonzero(self.listed).tolist())

    @property
    def shown(self) -> Mask:
        """The movies that a list may hold."""
        return ~self.hidden & (self.listed | self.show_uncatalogued)

    @property
    def descriptive(self) -> list[Column]:
        return [column for column in self.attributes if describes(column.name, self.filter_only)]

    def attribute(self, name: str) -> Column | None:
        return next((column for column in self.attributes if column.name == name), None)

    def movie(self, row: int, names: Iterable[str] | None = None) -> Movie:
        """With all of its attributes, or only those that are named."""
        columns = self.attributes if names is None else filter(None, map(self.attribute, names))
        attributes = {column.name: value for column in columns if (value := column.value(row)) is not None}
        title, genres = self.titles[row] or None, self.genres.value(row) or ()
        return Movie(self.ids[row], title, self.years.value(row), genres, self.hidden.item(row), attributes)

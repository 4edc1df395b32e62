"""Every movie that can be asked about, as the catalog has it now, with filters and search."""

import copy
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import NO_ROWS, Floats, Mask, Rows, offsets_of
from reelkin.base.selection import Ranked, top
from reelkin.catalog.filters import NO_FILTERS, Filters
from reelkin.catalog.movie import MoviePatch, patched
from reelkin.catalog.titles import words_of
from reelkin.models.model import Model

_QUERY_WORDS = 20


class Movie(NamedTuple):
    id: str
    title: str | None = None
    year: int | None = None
    genres: tuple[str, ...] = ()
    hidden: bool = False


class TitleIndex:
    """For each word, in sorted order, the movies that have it. So all words with one prefix share one slice."""

    def __init__(self, movies: Sequence[Movie]) -> None:
        holders: dict[str, list[int]] = {}
        lengths = []
        for row, movie in enumerate(movies):
            words = words_of(movie.title or "")
            lengths.append(len(words))
            for word in words if movie.year is None else [*words, str(movie.year)]:
                holders.setdefault(word, []).append(row)
        self._lengths = np.array(lengths, np.int32)
        self._words = sorted(holders)
        self._offsets = offsets_of(np.array([len(holders[word]) for word in self._words], np.int64))
        self._rows = np.array([row for word in self._words for row in holders[word]], np.intp)

    def grades(self, words: Sequence[str]) -> Floats:
        """By movie: 3 if `words` are its whole title, 2 if all are in it, 1 if each starts a word of it, else 0."""
        started, whole = np.zeros((2, len(self._lengths)), np.uint8)
        for matched, word in enumerate(words):
            first, after_word, after_prefix = (bisect_left(self._words, word + end) for end in ("", "\0", "\U0010ffff"))
            for counts, stop in ((started, after_prefix), (whole, after_word)):
                rows = self._rows[self._offsets[first] : self._offsets[stop]]
                counts[rows[counts[rows] == matched]] = matched + 1
        all_whole = whole == len(words)
        grades: Floats = (started == len(words)).astype(np.float32)
        grades += all_whole
        grades += all_whole & (self._lengths <= len(words))
        return grades


class _Facets:
    """Columns and indexes over a fixed list of movies."""

    def __init__(self, movies: Sequence[Movie]) -> None:
        self._movies = movies
        self._years = np.array([movie.year for movie in movies], np.float32)
        holders: dict[str, list[int]] = {}
        for row, movie in enumerate(movies):
            for genre in movie.genres:
                holders.setdefault(genre.casefold(), []).append(row)
        self._genres = {genre: np.array(rows) for genre, rows in holders.items()}

    @cached_property
    def titles(self) -> TitleIndex:
        return TitleIndex(self._movies)

    def passing(self, filters: Filters) -> Mask:
        passed = np.full(len(self._years), not filters.genres)
        for genre in {genre.casefold() for genre in filters.genres}:
            passed[self._genres.get(genre, NO_ROWS)] = True
        if filters.year_from is not None:
            passed &= self._years >= filters.year_from
        if filters.year_to is not None:
            passed &= self._years <= filters.year_to
        return passed


class Movies:
    """Immutable. The model's rows come first; then the rest of the catalog, then those added live."""

    def __init__(self, model: Model) -> None:
        data = model.data
        catalog = {movie.id: movie for movie in _compact(data.catalog)}
        self.details = [catalog.pop(movie) if movie in catalog else Movie(movie) for movie in data.movies]
        self.details += catalog.values()
        self.rows = {movie.id: row for row, movie in enumerate(self.details)}
        self.rated_rows = dict(islice(self.rows.items(), len(data.movies)))
        self._appeal = (np.argsort(np.argsort(model.activity.popular)) + 1).astype(np.float32) / (len(data.movies) + 1)
        self._built = _Facets(self.details)
        self._changed_rows: Rows = NO_ROWS
        self._set_shown(np.array([not movie.hidden for movie in self.details]))

    def with_patches(self, patches: Mapping[str, MoviePatch]) -> Self:
        """Shares the indexes of the build. The movies that changed since get small ones of their own."""
        new = copy.copy(self)
        vars(new).pop("_changed", None)
        added = [movie for movie in patches if movie not in self.rows]
        new.details = self.details + [Movie(movie) for movie in added]
        if added:
            new.rows = self.rows | {movie: row for row, movie in enumerate(added, len(self.details))}
        rows = [new.rows[movie] for movie in patches]
        shown = np.resize(self._shown, len(new.details))
        for row, patch in zip(rows, patches.values(), strict=True):
            new.details[row] = patched(new.details[row], patch)
            shown[row] = not new.details[row].hidden
        new._changed_rows = np.union1d(self._changed_rows, np.array(rows, np.int32))
        new._set_shown(shown)
        return new

    def allowed(self, filters: Filters = NO_FILTERS) -> Mask | None:
        """By the model's rows: not hidden, and passing the filters. None stands for all."""
        return self._rated_shown if filters == NO_FILTERS else self._passing(filters)[: len(self.rated_rows)]

    def title(self, movie: str) -> str | None:
        return self.details[self.rows[movie]].title if movie in self.rows else None

    def search(self, query: str, count: int, filters: Filters) -> Ranked:
        """A score is the title's grade (see `TitleIndex.grades`) plus the movie's rank in popularity, below 1."""
        words = words_of(query)[:_QUERY_WORDS]
        scores = self._by_row(lambda facets: facets.titles.grades(words))
        found = self._passing(filters) & (scores > 0) & bool(words)
        scores[: len(self._appeal)] += self._appeal
        return top(scores, count, NO_ROWS, found)

    def _set_shown(self, shown: Mask) -> None:
        self._shown = shown
        self._rated_shown = None if shown[: len(self.rated_rows)].all() else shown[: len(self.rated_rows)]

    @cached_property
    def _changed(self) -> _Facets:
        return _Facets([self.details[row] for row in self._changed_rows])

    def _by_row(self, column: Callable[[_Facets], NDArray[Any]]) -> NDArray[Any]:
        values = column(self._built)
        if len(self._changed_rows):
            values = np.concatenate((values, np.empty(len(self.details) - len(values), values.dtype)))
            values[self._changed_rows] = column(self._changed)
        return values

    def _passing(self, filters: Filters) -> Mask:
        passed: Mask = self._by_row(lambda facets: facets.passing(filters)) & self._shown
        if filters.only is not None:
            listed = np.zeros_like(passed)
            listed[self._known_rows(filters.only)] = True
            passed &= listed
        passed[self._known_rows(filters.exclude)] = False
        return passed

    def _known_rows(self, movies: Sequence[str]) -> list[int]:
        return [row for row in map(self.rows.get, movies) if row is not None]


def _compact(movies: Iterable[Movie]) -> Iterator[Movie]:
    """Equal years and lists of genres become one object, which halves the memory of a large catalog."""
    shared: dict[Any, Any] = {}
    for movie, title, year, genres, hidden, _ in movies:
        yield Movie(movie, title, shared.setdefault(year, year), shared.setdefault(genres, genres), hidden)

"""Every movie's details as a sparse vector, with the live edits laid over the build's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, Floats, Offsets, Rows, SparseRows
from reelkin.base.kernels import brief_kernel
from reelkin.base.tags import stored
from reelkin.catalog.movie import Movie
from reelkin.models.content.edits import Edits, with_entries
from reelkin.models.content.features import Vocabulary
from reelkin.models.content.regression import add_products

_TRACE = 1e-30  # in place of a sum that has come back to 0


class Profile(NamedTuple):
    sums: Floats  # by code
    codes: Rows  # those that have a sum, so that nobody has to look through a large vocabulary for them


@stored("details")
@dataclass(frozen=True)
class Details:
    """A *code* stands for one detail, such as a director or a word of a plot. See `Vocabulary`."""

    vocabulary: Vocabulary
    vectors: SparseRows  # by movie row
    holders: SparseRows  # the same by code
    # By code.
    owners: Rows  # its attribute's position
    pulls: Floats  # how well it leads to other movies: 0 if no other has it, or very many do
    series_ranks: Rows  # above 0 if its holders are a series; a movie is in that of its highest
    shares: Floats  # of all watches, those of its holders
    taste_odds: Floats  # the log odds that a viewer favors it; -inf for what is no taste
    # By movie row, with one more entry for any later row.
    series: Rows  # a code, or -1
    renown: Floats  # grows slowly with the movie's watchers
    edits: Edits | None = None

    def __len__(self) -> int:
        return len(self.series) - 1

    def with_movies(self, movies: Mapping[int, Movie]) -> tuple[Self, Rows]:
        """Also returns the rows whose vectors have changed."""
        rows, vectors = np.fromiter(movies, np.int32), self.vocabulary.vectors(list(movies.values()))
        grown = replace(
            self,
            series=with_entries(self.series, rows, series_of(vectors, self.series_ranks)),
            renown=with_entries(self.renown, rows, self.renown.take(rows, mode="clip")),
        )
        same = [all(map(np.array_equal, vectors.row(at), self.vector(row))) for at, row in enumerate(movies)]
        if not len(changed := np.flatnonzero(np.logical_not(same))):
            return grown, rows[:0]
        vectors = SparseRows.of(map(vectors.row, changed.tolist()))
        edits = self.edits or Edits((np.zeros(1, np.int64), *NO_ENTRIES))
        more = edits.arrays[0][-1] + vectors.offsets[1:], vectors.columns, vectors.values
        return replace(grown, edits=edits.extended(rows[changed], *more)), rows[changed]

    def attribute(self, code: int) -> str:
        return self.vocabulary.attributes[self.owners.item(code)].name

    def vector(self, row: int) -> tuple[Rows, Floats]:
        if self.edits and row < len(self.edits.slots) and (slot := self.edits.slots.item(row)) >= 0:
            return SparseRows(*self.edits.arrays).row(slot)
        return self.vectors.row(row) if row < len(self.vectors) else NO_ENTRIES

    def profile(self, movies: Rows, weights: Floats, *, counted: bool = False) -> Profile:
        """The weighted sum of these movies' vectors or, if `counted`, of the movies that have each code."""
        sums, codes, size = np.zeros(len(self.owners), np.float32), np.empty(len(self.owners) + 1, np.int32), 0
        for table in self._tables(movies):
            size = _add_vectors(*table, weights, counted, sums, codes, size)
        return Profile(sums, codes[:size])

    def add_products(self, profile: Floats, movies: Rows, sums: Floats) -> None:
        """`profile` is by code. `sums` has a row for each of the first attributes, and a column for each movie."""
        for table in self._tables(movies):
            _add_by_owner(*table, profile, self.owners, sums)

    def spread(self, codes: Rows, weights: Floats) -> Floats:
        """For every movie, its inner product with a sparse vector."""
        sums, holders = np.zeros(len(self), np.float32), self.holders
        add_products(codes, weights, holders.offsets, holders.columns, holders.values, sums)
        if self.edits:
            dense, edited = np.zeros(len(self.owners), np.float32), np.flatnonzero(self.edits.slots >= 0)
            dense[codes] = weights
            products = np.zeros((len(self.vocabulary.attributes), len(edited)), np.float32)
            self.add_products(dense, edited.astype(np.int32), products)
            sums[edited] = products.sum(axis=0)
        return sums

    def holders_of(self, code: int) -> Rows:
        if self.edits is None:
            return self.holders.row(code)[0]
        return np.flatnonzero(self.spread(np.array([code], np.int32), np.ones(1, np.float32))).astype(np.int32)

    def likeness(self, row: int) -> tuple[Floats, float]:
        """For every movie, the sum over the attributes of its cosine with `row`, times their kinship.

        Also returns what `row` itself would get, which says how much is known of it.
        """
        codes, values = self.vector(row)
        weights = values * self._kinships.take(self.owners.take(codes))
        return self.spread(codes, weights), float(weights @ values)

    def overlaps(self, row: int) -> bool:
        """Whether another movie of the build has one of its details."""
        codes, holders = self.vector(row)[0], self.holders
        codes = codes[self._kinships.take(self.owners.take(codes)) > 0]
        starts, stops = holders.offsets[codes], holders.offsets[codes + 1]
        return bool(((stops - starts > 1) | (holders.columns[starts] != row)).any())

    @cached_property
    def _kinships(self) -> Floats:
        """By attribute, what turns a part of an inner product into kinship times a cosine."""
        return np.array([one.kinship / one.weight for one in self.vocabulary.attributes], np.float32)

    def _tables(self, movies: Rows) -> list[tuple[Offsets, Rows, Floats, Rows]]:
        """The build's vectors and the edited ones, each with where it has these movies: -1 where it has not."""
        built = self.vectors.offsets, self.vectors.columns, self.vectors.values
        if self.edits is None:
            return [(*built, movies)]
        (offsets, codes, values), slots = self.edits.arrays, self.edits.slots_of(movies)
        return [(*built, np.where(slots < 0, movies, -1)), (offsets, codes, values, slots)]


def series_of(vectors: SparseRows, ranks: Rows) -> Rows:
    """For each vector, its code of the highest rank above 0, or -1."""
    series, rows = np.full(len(vectors), -1, np.int32), np.repeat(np.arange(len(vectors)), np.diff(vectors.offsets))
    for rank in range(1, ranks.max(initial=0) + 1):
        found = ranks[vectors.columns] == rank
        series[rows[found]] = vectors.columns[found]
    return series


@brief_kernel
def _add_vectors(
    offsets: Offsets, codes: Rows, values: Floats, rows: Rows, weights: Floats, counted: bool, sums: Floats,
    met: Rows, size: int,
) -> int:  # fmt: skip
    for at in range(len(rows)):
        if 0 <= rows[at] < len(offsets) - 1:
            for entry in range(np.uint64(offsets[rows[at]]), np.uint64(offsets[rows[at] + 1])):
                code = np.uint32(codes[entry])
                met[np.uint64(size)], size = code, size + (sums[code] == 0)
                total = sums[code] + (weights[at] if counted else weights[at] * values[entry])
                sums[code] = total if total else np.float32(_TRACE)
    return size


@brief_kernel
def _add_by_owner(
    offsets: Offsets, codes: Rows, values: Floats, rows: Rows, dense: Floats, owners: Rows, sums: Floats
) -> None:
    for at in range(len(rows)):
        if 0 <= rows[at] < len(offsets) - 1:
            for entry in range(np.uint64(offsets[rows[at]]), np.uint64(offsets[rows[at] + 1])):
                code = np.uint32(codes[entry])
                if owners[code] < len(sums):
                    sums[np.uint32(owners[code]), at] += dense[code] * values[entry]

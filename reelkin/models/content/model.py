"""Every movie's features and profile, and the new movies that a list may take in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, NO_ROWS, Floats, Mask, Offsets, Rows, SparseRows, Sums
from reelkin.base.kernels import kernel
from reelkin.base.simd import dot, load, store
from reelkin.base.tags import stored
from reelkin.catalog.movie import Movie
from reelkin.models.config import ContentConfig
from reelkin.models.content.cold import ColdMovies, attention, exposures_of
from reelkin.models.content.edits import Edits, extended
from reelkin.models.content.features import Vocabulary
from reelkin.models.content.regression import Regression, add_products
from reelkin.models.factors import FACTORS

_DETAILS_WORTH = 2.0  # watchers
_MOST_PARTS = 12  # more titles than this with one stem are no series


@stored("content")
@dataclass(frozen=True)
class ContentModel:
    """A movie's *profile* is what its details predict: its rating factors, then its loadings (see `Embedding`)."""

    vocabulary: Vocabulary
    regression: Regression
    features: SparseRows  # by movie row
    holders: SparseRows  # the same by feature
    profiles: Floats  # by movie row
    projection: Floats  # of the embedding that the loadings belong to
    to_directions: Floats  # from loadings to the space of the model's movie vectors
    watchers: Offsets  # by movie row, at the build
    new_since: int  # a movie of this year or later is a new release
    chance: float  # from a viewer's vector times a movie's loadings, to the ranker's scores
    cold: ColdMovies
    sequels: Rows  # by movie row: a cold new release that is its sequel, or -1; empty if there is none
    edits: Edits | None = None
    config: ContentConfig = ContentConfig()  # noqa: RUF009 (immutable)

    def with_movies(self, movies: Mapping[int, Movie], listed: Mask) -> Self:
        """`listed` marks the movies of the build's catalog. Any other was added since."""
        rows, features = np.fromiter(movies, np.int32), self.vocabulary.features(list(movies.values()))
        same = [all(map(np.array_equal, features.row(at), self.features_of(row))) for at, row in enumerate(movies)]
        changed, edited = np.flatnonzero(np.logical_not(same)), self
        if len(changed):
            features = SparseRows.of(map(features.row, changed.tolist()))
            profiles = self.regression.profiles(features, range(len(changed)))
            edited = replace(self, edits=extended(self.edits, rows[changed], features, profiles))
        years = np.array([movie.year for movie in movies.values()], np.float64)
        return edited.with_cold(rows, years, added=(rows >= len(listed)) | ~listed.take(rows, mode="clip"))

    def with_cold(self, rows: Rows, years: Sums, added: Mask) -> Self:
        """Settles anew whether each of `rows` is ranked by its details."""
        released = np.where(np.isnan(years), added, years >= self.new_since)
        exposures = exposures_of(released | added, self.watchers.take(rows, mode="clip") * (rows < len(self.watchers)))
        ceilings = exposures * np.linalg.norm(self.profiles_of(rows)[:, FACTORS:], axis=1)
        stems = np.full(len(rows), -1, np.int32)
        stems[released] = list(map(self._series_stem, rows[released].tolist()))
        cold = self.cold.replaced(ColdMovies(rows, exposures, ceilings, stems))
        following = cold.stems >= 0
        sequels = np.full(len(self.features) if following.any() else 0, -1, np.int32)
        for row, stem in sorted(zip(cold.rows[following].tolist(), cold.stems[following].tolist(), strict=True)):
            sequels[self.holders.row(stem)[0]] = row
        return replace(self, cold=cold, sequels=sequels)

    @cached_property
    def shared_chance(self) -> float:
        return self.chance * attention(self.cold.exposures)

    @property
    def tables(self) -> tuple[Floats, Rows, Floats]:
        """What `profile_of` reads."""
        edits = self.edits
        return (
            (self.profiles, NO_ROWS, self.profiles) if edits is None else (self.profiles, edits.slots, edits.profiles)
        )

    def profiles_of(self, rows: Rows) -> Floats:
        profiles = np.zeros((len(rows), self.profiles.shape[1]), np.float32)
        _gather(*self.tables, rows, profiles)
        return profiles

    def blend_factors(self, rows: Rows, factors: Floats) -> None:
        """Draws the rating `factors` of `rows` toward their profiles', the less the more watchers they have."""
        _blend(*self.tables, self.watchers, rows, factors)

    def directions(self, rows: Rows) -> Floats:
        """Unit vectors, or zeros."""
        vectors = self.profiles_of(rows)[:, FACTORS:] @ self.to_directions
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)
        return vectors

    def features_of(self, row: int) -> tuple[Rows, Floats]:
        if self.edits and row < len(self.edits.slots) and self.edits.slots[row] >= 0:
            return self.edits.features.row(self.edits.slots[row])
        return self.features.row(row) if row < len(self.features) else NO_ENTRIES

    def likeness(self, row: int) -> Floats:
        """For every movie, the share that it has of the details of `row`, of which the rarer count more."""
        codes, values = self._details(row)
        weights = values * self.vocabulary.rarities[codes]
        weights /= max(float(weights @ values), 1e-12)
        edits, holders = self.edits, self.holders
        sums = np.zeros(max(len(self.features), len(edits.slots) if edits else 0), np.float32)
        add_products(codes, weights, holders.offsets, holders.columns, holders.values, sums)
        if edits:
            dense, edited = np.zeros(len(self.vocabulary.tokens), np.float32), edits.features
            dense[codes] = weights
            _set_products(dense, edits.slots, edited.offsets, edited.columns, edited.values, sums)
        return sums

    def overlaps(self, row: int) -> bool:
        """Whether another movie of the build has one of its details."""
        codes, holders = self._details(row)[0], self.holders
        starts, stops = holders.offsets[codes], holders.offsets[codes + 1]
        return bool(((stops - starts > 1) | (holders.columns[starts] != row)).any())

    def _series_stem(self, row: int) -> int:
        """The feature for the stem of its title, if a few other movies of the build have it. Else -1."""
        codes = self.features_of(row)[0]
        for stem in codes[self.vocabulary.are("stem", codes)].tolist():
            if 0 < np.count_nonzero(self.holders.row(stem)[0] != row) <= _MOST_PARTS:
                return int(stem)
        return -1

    def _details(self, row: int) -> tuple[Rows, Floats]:
        """Its features, without the sizes of its lists."""
        codes, values = self.features_of(row)
        kept = ~self.vocabulary.are("size", codes)
        return codes[kept], values[kept]


@kernel
def profile_of(built: Floats, slots: Rows, edited: Floats, row: int) -> Floats:
    """Empty for a row that is not known."""
    profile: Floats = built[row] if row < len(built) else built[0][:0]
    return edited[slots[row]] if row < len(slots) and slots[row] >= 0 else profile


@kernel
def _gather(built: Floats, slots: Rows, edited: Floats, rows: Rows, profiles: Floats) -> None:
    for at in range(len(rows)):
        profile = profile_of(built, slots, edited, rows[at])
        for column in range(len(profile)):
            profiles[at, column] = profile[column]


@kernel
def _blend(built: Floats, slots: Rows, edited: Floats, watchers: Offsets, rows: Rows, factors: Floats) -> None:
    for at in range(len(rows)):
        profile = profile_of(built, slots, edited, rows[at])
        if len(profile) and dot(load(profile, 0), load(profile, 0)) > 0:
            pull = _DETAILS_WORTH / (_DETAILS_WORTH + (watchers[rows[at]] if rows[at] < len(watchers) else 0))
            store(factors, at, load(factors, at) + (load(profile, 0) - load(factors, at)) * pull)


@kernel
def _set_products(dense: Floats, slots: Rows, offsets: Offsets, codes: Rows, values: Floats, sums: Floats) -> None:
    for row in range(len(slots)):
        if slots[row] >= 0:
            total = np.float32(0)
            for at in range(offsets[slots[row]], offsets[slots[row] + 1]):
                total += dense[codes[at]] * values[at]
            sums[row] = total

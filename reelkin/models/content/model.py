"""Every movie's features and profile, and the new movies that a list may take in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, NO_ROWS, Floats, Mask, Offsets, Rows, SparseRows
from reelkin.base.kernels import kernel
from reelkin.base.simd import dot, load, store
from reelkin.base.tags import stored
from reelkin.catalog.movie import Movie
from reelkin.models.content.edits import Edits
from reelkin.models.content.features import Vocabulary
from reelkin.models.content.regression import Regression, add_products
from reelkin.models.factors import FACTORS

_FEW_WATCHERS = 10  # from here on, the ranker alone speaks for a new movie
_DETAILS_WORTH = 2.0  # watchers
_NEW, _BACK_CATALOG = 1.0, 0.1


@stored("cold_movies")
class ColdMovies(NamedTuple):
    """Those that are ranked by their details, highest ceiling first."""

    rows: Rows
    exposures: Floats  # how likely a viewer is to come across it: a new movie has a far better chance than an old one
    ceilings: Floats  # exposure times the length of its loadings, which bounds what any viewer gives it


@stored("content")
@dataclass(frozen=True)
class ContentModel:
    """A movie's *profile* is what its details predict: its rating factors, then its loadings (see `Embedding`)."""

    vocabulary: Vocabulary
    regression: Regression
    features: SparseRows  # by movie row
    holders: SparseRows  # the same by feature
    profiles: Floats  # by movie row
    strengths: Floats  # of the embedding's dimensions
    watchers: Offsets  # by movie row, at the build
    new_since: int  # a movie of this year or later is a new release
    cold: ColdMovies
    chance: float = 1.0  # from a viewer's vector times a movie's loadings, to the ranker's scores
    edits: Edits | None = None

    def with_movies(self, movies: Mapping[int, Movie], listed: Mask) -> Self:
        """`listed` marks the movies of the build's catalog. Any other was added since."""
        rows, features = np.fromiter(movies, np.int32), self.vocabulary.features(list(movies.values()))
        changed = [
            at for at, row in enumerate(movies) if not all(map(np.array_equal, features.row(at), self.features_of(row)))
        ]
        edited = self
        if changed:
            features = SparseRows.of(map(features.row, changed))
            edits = self.edits or Edits(
                NO_ROWS, SparseRows(np.zeros(1, np.int64), *NO_ENTRIES), self.profiles[:0].copy()
            )
            profiles = self.regression.profiles(features, range(len(changed)))
            edited = replace(self, edits=edits.extended(rows[changed], features, profiles))
        new = [
            row >= len(listed) or not listed[row] or (movie.year or 0) >= self.new_since
            for row, movie in movies.items()
        ]
        return edited.with_cold(rows, np.array(new))

    def with_cold(self, rows: Rows, new: Mask) -> Self:
        """Settles anew whether each of `rows` is ranked by its details. An old movie is, only until its first watch."""
        watchers = self.watchers.take(rows, mode="clip") * (rows < len(self.watchers))
        exposures = np.where(new, _NEW * (watchers < _FEW_WATCHERS), _BACK_CATALOG * (watchers == 0)).astype(np.float32)
        ceilings = exposures * np.linalg.norm(self.profiles_of(rows)[:, FACTORS:], axis=1)
        others = ~np.isin(self.cold.rows, rows)
        pairs = zip(self.cold, (rows, exposures, ceilings), strict=True)
        both = ColdMovies(*(np.append(old[others], more[ceilings > 0]) for old, more in pairs))
        order = np.argsort(-both.ceilings, kind="stable")
        return replace(self, cold=ColdMovies(*(column[order] for column in both)))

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
        """Unit vectors in the embedding, or zeros."""
        vectors = self.profiles_of(rows)[:, FACTORS:] / self.strengths
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)

    def features_of(self, row: int) -> tuple[Rows, Floats]:
        if self.edits and row < len(self.edits.slots) and self.edits.slots[row] >= 0:
            return self.edits.features.row(self.edits.slots[row])
        return self.features.row(row) if row < len(self.features) else NO_ENTRIES

    def likeness(self, row: int) -> Floats:
        """For every movie, the share that it has of the details of `row`, of which the rarer count more."""
        codes, values = self._details(row)
        weights = values * self.vocabulary.rarities[codes]
        weights /= max(weights @ values, 1e-12)
        edits, holders = self.edits, self.holders
        sums = np.zeros(max(len(self.features), len(edits.slots) if edits else 0), np.float32)
        add_products(codes, weights, holders.offsets, holders.columns, holders.values, sums)
        if edits:
            dense, edited = np.zeros(self.vocabulary.size, np.float32), edits.features
            dense[codes] = weights
            _set_products(dense, edits.slots, edited.offsets, edited.columns, edited.values, sums)
        return sums

    def overlaps(self, row: int) -> bool:
        """Whether another movie of the build has one of its details."""
        codes, holders = self._details(row)[0], self.holders
        starts, stops = holders.offsets[codes], holders.offsets[codes + 1]
        return bool(((stops - starts > 1) | (holders.columns[starts] != row)).any())

    def _details(self, row: int) -> tuple[Rows, Floats]:
        """Its features, without how full its entry is."""
        codes, values = self.features_of(row)
        kept = codes < len(self.vocabulary.tokens)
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

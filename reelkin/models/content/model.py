"""What each movie's details foretell of its ratings, and the movies that are ranked by that."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows, SparseRows, Sums
from reelkin.base.kernels import brief_kernel
from reelkin.base.selection import take_rows
from reelkin.base.tags import stored
from reelkin.data.history import History
from reelkin.data.scale import Scale
from reelkin.models.config import ContentConfig
from reelkin.models.content.details import Details
from reelkin.models.content.edits import Edits, with_entries
from reelkin.models.content.regression import Regression
from reelkin.models.factors import FACTORS
from reelkin.models.ranker.encoder import add_direction, weigh_history

_DETAILS_WORTH = 2.0  # watchers
_FEW_WATCHERS = 10  # from here on, the blend alone speaks for a new movie
_NEW, _OLD = 1.0, 0.03  # exposures
_ROOM = 10  # new movies that can each have a viewer's full attention
_SOFTNESS = 1e-2  # of the most that a movie could get; keeps poor fits above 0 and in order


@stored("content")
@dataclass(frozen=True)
class ContentModel:
    """A movie's *forecast* is what its details predict: its rating factors, then its loadings (see `Embedding`)."""

    regression: Regression
    forecasts: Floats  # by movie row
    projection: Floats  # of the embedding that the loadings belong to
    to_directions: Floats  # from loadings to the space of the model's movie vectors
    watchers: Floats  # by movie row, at the build
    new_since: int  # a movie of this year or later is a new release
    chance: float  # from a viewer's vector times a movie's loadings, to the chance of a watch
    # By movie row, with one more entry for any later row.
    exposures: Floats  # how likely a viewer is to come across it; 0 if it is not ranked by its details
    lengths: Floats  # of its loadings, which bounds what any viewer gives it
    released: Mask  # a new release, and not an old movie that is new to the site
    # The movies with an exposure.
    new: Rows
    new_parts: Rows  # the new releases that are in a series
    old: Rows  # the longest loadings first
    edits: Edits | None = None
    config: ContentConfig = ContentConfig()  # noqa: RUF009 (immutable)

    def with_forecasts(self, details: Details, rows: Rows) -> Self:
        """For movies whose details have changed."""
        if not len(rows):
            return self
        forecasts = self.regression.forecasts(SparseRows.of(map(details.vector, rows.tolist())), range(len(rows)))
        return replace(self, edits=(self.edits or Edits((forecasts[:0],))).extended(rows, forecasts))

    def with_exposures(self, details: Details, rows: Rows, years: Sums, added: Mask) -> Self:
        """Settles anew whether each of `rows` is ranked by its details.

        An old movie that nobody has watched was passed over, and after its first watch the blend knows better.
        """
        watchers, is_release = take_rows(self.watchers, rows), np.where(np.isnan(years), added, years >= self.new_since)
        own = np.where(is_release | added, _NEW * (watchers < _FEW_WATCHERS), _OLD * (watchers == 0))
        own_lengths = np.linalg.norm(self.forecasts_of(rows)[:, FACTORS:], axis=1)
        exposures = with_entries(self.exposures, rows, own * (own_lengths > 0))
        lengths, released = with_entries(self.lengths, rows, own_lengths), with_entries(self.released, rows, is_release)
        new, old = (np.flatnonzero(exposures == np.float32(kind)).astype(np.int32) for kind in (_NEW, _OLD))
        parts, old = new[released[new] & (details.series[new] >= 0)], old[np.argsort(-lengths[old], kind="stable")]
        return replace(self, exposures=exposures, lengths=lengths, released=released, new=new, new_parts=parts, old=old)

    def forecasts_of(self, rows: Rows) -> Floats:
        forecasts = take_rows(self.forecasts, rows)
        if self.edits:
            slots = self.edits.slots_of(rows)
            forecasts[slots >= 0] = self.edits.arrays[0][slots[slots >= 0]]
        return forecasts

    def viewer_vector(self, history: History, scale: Scale) -> Floats:
        vector = np.zeros(self.projection.shape[1], np.float32)
        add_direction(self.projection, history.movies, weigh_history(self.config, scale, history)[1], vector)
        return vector

    def chances(self, vector: Floats, rows: Rows) -> Floats:
        """Of a watch, by the viewer with this vector. Among hundreds of new movies some would seem to fit anyone, so
        there each gets less attention.
        """
        scale = self.chance * (_ROOM / max(len(self.new), _ROOM)) ** 0.5
        chances, tables = np.zeros(len(rows), np.float32), [(self.forecasts, rows)]
        if self.edits:
            tables.append((self.edits.arrays[0], self.edits.slots_of(rows)))
        for forecasts, places in tables:
            _write_chances(forecasts, places, vector, self.lengths, self.exposures, rows, scale, chances)
        return chances

    def blend_factors(self, rows: Rows, factors: Floats) -> None:
        """Draws the rating `factors` of `rows` toward their forecasts', the less the more watchers they have."""
        foretold = self.forecasts_of(rows)[:, :FACTORS]
        pulls = (np.vecdot(foretold, foretold) > 0) * _DETAILS_WORTH / (_DETAILS_WORTH + take_rows(self.watchers, rows))
        factors += (foretold - factors) * pulls[:, None]

    def directions(self, rows: Rows) -> Floats:
        """Unit vectors, or zeros."""
        vectors = self.forecasts_of(rows)[:, FACTORS:] @ self.to_directions
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)
        return vectors


@brief_kernel
def _write_chances(
    forecasts: Floats, places: Rows, vector: Floats, lengths: Floats, exposures: Floats, rows: Rows, scale: float,
    chances: Floats,
) -> None:  # fmt: skip
    """For those of `rows` that have an exposure, and a place in `forecasts`."""
    for at in range(len(rows)):
        row, place, fit = min(rows[at], len(lengths) - 1), places[at], np.float32(0)
        if exposures[row] > 0 and 0 <= place < len(forecasts):
            loadings = forecasts[place, FACTORS:]
            for dimension in range(len(vector)):
                fit += loadings[dimension] * vector[dimension]
            chances[at] = scale * exposures[row] * (fit + np.sqrt(fit**2 + (_SOFTNESS * lengths[row]) ** 2)) / 2

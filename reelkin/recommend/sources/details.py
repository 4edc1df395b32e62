"""Movies that share a director, cast, keywords or any other detail with those of the history."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.selection import highest
from reelkin.models.model import Model
from reelkin.models.ranker.scorer import Feature
from reelkin.recommend.sources.source import Pool, Query, Source

_LATEST = 200  # movies of a history that are read
_LEADING = 32  # of the history's details, those whose holders can become candidates


class LikeDetails(Source):
    """For each attribute, a movie's mean cosine with the history, times that attribute's weight."""

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        assert query.model.details is not None
        self._details, weights = query.model.details, query.weighed[1][-_LATEST:]
        self._profile = self._details.profile(query.history.movies[-_LATEST:], weights / max(abs(weights).sum(), 1))

    @staticmethod
    def features(model: Model) -> list[Feature]:
        attributes = model.details.vocabulary.attributes if model.details else ()
        return [
            Feature(f"details_{attribute.name}_{attribute.reading}") for attribute in attributes if attribute.kinship
        ]

    def propose(self, pool: Pool, reach: int) -> None:
        details, count = self._details, reach * self.query.space.config.detail_candidates
        codes = highest(self._profile * details.pulls, _LEADING)
        scores = details.spread(codes, self._profile.take(codes))
        scores *= details.renown[: len(scores)]
        pool.take(highest(np.where(pool.free[: len(scores)] & (scores > 0), scores, -np.inf), count), count)

    def describe(self, movies: Rows, out: Floats) -> None:
        self._details.add_products(self._profile, movies, out)

"""Movies that share a director, cast, keywords or any other detail with those of the history."""

from functools import cached_property

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.selection import highest, top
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
        count = reach * self.query.space.config.detail_candidates
        pool.take(top(self._likeness, count, allowed=pool.free).movies, count)

    @cached_property
    def _likeness(self) -> Floats:
        """By movie row, to the leading details. It is -inf for a movie that has none of them."""
        details, (sums, codes) = self._details, self._profile
        pulls = sums.take(codes) * details.pulls.take(codes)
        codes = codes.take(highest(np.where(pulls > 0, pulls, -np.inf), _LEADING))
        scores = details.spread(codes, sums.take(codes))
        scores *= details.renown[: len(scores)]
        np.putmask(scores, scores <= 0, -np.inf)
        return scores

    def describe(self, movies: Rows, out: Floats) -> None:
        self._details.add_products(self._profile.sums, movies, out)

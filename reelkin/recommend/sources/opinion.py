"""How much better than its mean opinion the viewer should like a movie, by the rating model's factors."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.kernels import brief_kernel
from reelkin.models.model import Model
from reelkin.models.ranker.scorer import Feature, Use
from reelkin.recommend.sources.source import Query, Source

_ROUGH_STEPS = 3


class OwnOpinion(Source):
    def __init__(self, query: Query) -> None:
        super().__init__(query)
        self._fit = query.model.rating_model
        if self._fit is not None:
            self._user = self._fit.factors.of_user(query.history, _ROUGH_STEPS)
            self._user[0] = self._fit.typical_user[0]  # a harsh rater's favorites are still favorites

    @staticmethod
    def features(model: Model) -> list[Feature]:
        counting = model.activity.counting
        # The dated cases share a few hits, which the blend would learn to know by their opinions.
        use = Use.OPINION if counting.dated else Use.OPINION | Use.ROOT
        return [Feature("own_opinion", use)] if counting.opinion_scale.highest > counting.opinion_scale.lowest else []

    def describe(self, movies: Rows, out: Floats) -> None:
        if self._fit is not None:
            factors, usual = self._fit.factors, self.query.model.activity.built_opinions
            _describe(factors.center, factors.spread, self._user, factors.movies.means, usual, movies, out[0])


@brief_kernel
def _describe(
    center: float, spread: float, user: Floats, means: Floats, usual: Floats, movies: Rows, out: Floats
) -> None:
    for at in range(len(movies)):
        movie = np.uint32(movies[at])
        if movie < len(means):
            estimate = user[0] + means[movie, 0]
            for factor in range(1, len(user)):
                estimate += user[factor] * means[movie, factor]
            out[at] = center + spread * estimate - usual[movie]

"""What everyone is watching now, and how they like it."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.kernels import brief_kernel
from reelkin.models.activity import trends
from reelkin.models.model import Model
from reelkin.models.ranker.scorer import Feature, Use
from reelkin.recommend.sources.source import Pool, Source


class Trending(Source):
    """A surge sets a least chance of a watch, since no past data may hold one for the blend to learn from."""

    @staticmethod
    def features(model: Model) -> list[Feature]:
        # The dated cases share a few hits, which the blend would learn to know by their opinions.
        liking = Use.OPINION if model.activity.counting.dated else Use.OPINION | Use.AS_IS
        uses = {"liking": liking, "surge": Use.FLOOR, "watchers": Use.NONE, "counter": Use.NONE}
        return [Feature("prior", Use.NONE, 1), *(Feature(name, uses.get(name, Use.AS_IS)) for name in trends.FEATURES)]

    def propose(self, pool: Pool, reach: int) -> None:
        rising = self.query.model.activity.rising[self.query.active]
        pool.take(rising, reach * self.query.space.config.trending_candidates)

    def describe(self, movies: Rows, out: Floats) -> None:
        activity = self.query.model.activity
        _describe(activity.priors[int(self.query.active)], activity.features, movies, out)


@brief_kernel
def _describe(priors: Floats, features: Floats, movies: Rows, out: Floats) -> None:
    for at in range(len(movies)):
        movie = np.uint32(movies[at])
        if movie < len(priors):
            out[0, at] = priors[movie]
            for feature in range(features.shape[1]):
                out[1 + feature, at] = features[movie, feature]

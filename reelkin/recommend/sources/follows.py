"""What people have watched just after the viewer's latest movies, since the build."""

import numpy as np

from reelkin.base.arrays import NO_ROWS, Floats, Rows
from reelkin.base.selection import highest
from reelkin.models.activity.follows import followers
from reelkin.models.model import Model
from reelkin.models.ranker.scorer import Feature
from reelkin.recommend.sources.source import Pool, Query, Source


class Follows(Source):
    def __init__(self, query: Query) -> None:
        super().__init__(query)
        follows, self._movies = query.model.activity.follows, NO_ROWS
        if len(follows.columns):
            self._sums = np.zeros(query.model.movie_count, np.float32)
            self._movies = followers(follows, query.history.movies, query.weighed[1], self._sums)

    @staticmethod
    def features(model: Model) -> list[Feature]:
        return [Feature("follows")] if model.activity.counting.dated else []

    def propose(self, pool: Pool, reach: int) -> None:
        if not len(self._movies):
            return
        movies, count = self._movies[pool.free.take(self._movies)], reach * self.query.space.config.follow_candidates
        pool.take(movies.take(highest(self._sums.take(movies), count)), count)

    def describe(self, movies: Rows, out: Floats) -> None:
        if len(self._movies):
            out[0] = self._sums.take(movies)

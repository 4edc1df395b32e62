"""The other parts of a series that the viewer has an opinion of."""

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.kernels import brief_kernel
from reelkin.models.liking import MIDDLE, liked
from reelkin.models.model import Model
from reelkin.models.ranker.scorer import Feature, Use
from reelkin.recommend.sources.source import Pool, Query, Source

_DOUBT = 0.75  # that a new part will be watched, multiplied in for each earlier one that was liked


class Sequels(Source):
    """A new part reaches those who liked the others. One who liked none, and disliked one, should dislike the rest."""

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        assert query.model.details is not None
        self._series, given = query.model.details.series, query.weighed[0]
        self._own, self._liked = self._series.take(query.history.movies, mode="clip"), liked(given, query.history.kinds)

    @staticmethod
    def features(model: Model) -> list[Feature]:
        return [Feature("new_sequel", Use.FLOOR), Feature("disliked_series", Use.OPINION)] if model.details else []

    def propose(self, pool: Pool, reach: int) -> None:
        content = self.query.model.content
        if content is not None and len(parts := content.new_parts):
            tallies = np.zeros((2, len(parts)), np.float32)
            _tally(self._series, parts, self._own, self._liked, self.query.weighed[0], tallies)
            pool.take(parts[tallies[0] > 0], reach * self.query.space.config.new_candidates)

    def describe(self, movies: Rows, out: Floats) -> None:
        model, content = self.query.model, self.query.model.content
        _tally(self._series, movies, self._own, self._liked, self.query.weighed[0], out)
        if content is not None and len(content.new_parts):
            is_new = content.released.take(movies, mode="clip") & (content.exposures.take(movies, mode="clip") > 0)
            out[0] = (1 - _DOUBT ** out[0]) * is_new * model.activity.freshness.take(movies, mode="clip")
        else:
            out[0] = 0


@brief_kernel
def _tally(series: Rows, movies: Rows, own: Rows, likes: Mask, given: Floats, out: Floats) -> None:
    """For each of `movies`: how many of its series were liked and, if none, how low the lowest opinion is."""
    for at in range(len(movies)):
        code = series[min(movies[at], len(series) - 1)]
        is_known = False
        for part in range(len(own) if code >= 0 else 0):  # a quick look, which spares most movies the next
            is_known |= own[part] == code
        for part in range(len(own) if is_known else 0):
            if own[part] == code:
                out[0, at] += likes[part]
                if given[part] - MIDDLE < out[1, at]:
                    out[1, at] = given[part] - MIDDLE
        out[1, at] *= 2 * (out[0, at] == 0)

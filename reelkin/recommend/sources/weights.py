"""What is watched together with the history's movies, and what is watched soon after its latest ones."""

from reelkin.base.arrays import Floats, Rows
from reelkin.models.model import Model
from reelkin.models.ranker.item_weights import ItemWeights
from reelkin.models.ranker.scorer import Feature, Use
from reelkin.recommend.sources.source import Pool, Query, Source

_SUMS = ("positive", "squares", "opinion")
_IN_A_VISIT = 4.0  # times as much that the next-item model counts then


class _ByWeights(Source):
    scores: Floats

    def __init__(self, query: Query, weights: ItemWeights, count: int) -> None:
        super().__init__(query)
        self._weights, self._count = weights, count
        self.scores = query.standardize(weights.spread(query.encoded))

    def propose(self, pool: Pool, reach: int) -> None:
        pool.take_highest(self.scores, reach * self._count)

    def describe(self, movies: Rows, out: Floats) -> None:
        columns = self.query.space.encoder.columns_of(movies)
        out[0] = self.scores.take(columns)
        self._weights.add_sums(self.query.encoded, columns, out[1:])


class Ease(_ByWeights):
    def __init__(self, query: Query) -> None:
        space = query.space
        shared = 0 if space.next_item is None else space.config.next_candidates
        super().__init__(query, space.ease, space.config.weight_candidates - shared)

    @staticmethod
    def features(model: Model) -> list[Feature]:
        sums = [Feature(f"ease_{name}") for name in (*_SUMS, "recent")]
        return [Feature("ease", Use.ROOT, 0.5 if model.activity.counting.dated else 1), *sums]


class NextItem(_ByWeights):
    def __init__(self, query: Query) -> None:
        assert query.space.next_item is not None
        super().__init__(query, query.space.next_item, query.space.config.next_candidates)
        if query.active:
            self.scores *= _IN_A_VISIT

    @staticmethod
    def features(model: Model) -> list[Feature]:
        sums = [Feature(f"next_{name}") for name in (*_SUMS, "short", "long")]
        return [Feature("next", Use.ROOT, 0.5), *sums] if model.activity.counting.dated else []

"""From a viewer to movies in order: candidates from the sources, then their features, then one score each."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain, repeat

import numpy as np

from reelkin.base.arrays import NO_FLOATS, Floats, Mask, Offsets, Rows, Times
from reelkin.base.kernels import brief_kernel
from reelkin.base.selection import highest, take_rows, top
from reelkin.models.activity.trends import POPULARITY, TREND
from reelkin.models.model import Model
from reelkin.models.ranker.scorer import CONTEXT, Feature, Scorer
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.space import Viewer
from reelkin.recommend import prepared
from reelkin.recommend.picks import Picks, by_scores
from reelkin.recommend.sources import BUILT, LIVE
from reelkin.recommend.sources.source import Pool, Query, Source

REACHES = (1, 3, 8)  # of the steps of a list, in usual numbers of candidates; the last is repeated

_RECENT = 20  # movies that the context's means are over
_HOUR = 3_600.0
_USUAL_IDLE = 720 * _HOUR  # for a history with no dates
_LONGEST_IDLE = 1e9


def new_scorer(model: Model) -> Scorer:
    """For the sources that this model can serve, with no blend yet."""
    features: dict[str, list[Feature]] = {name: source.features(model) for name, source in (BUILT | LIVE).items()}
    return Scorer.of({name: own for name, own in features.items() if own}, model.activity.counting.opinion_spread)


class ClassicRanking:
    """A classic space's formula scores every movie at once."""

    def __init__(self, scores: Floats) -> None:
        self._scores, self.top = scores, by_scores(scores, "neighbors")

    def scores(self, movies: Rows) -> Floats:
        return take_rows(self._scores, movies)


class Ranking:
    """One viewer's. It can give several lists, which then share the sources' work."""

    def __init__(self, model: Model, space: LearnedSpace, viewer: Viewer) -> None:
        self.query = query = Query(model, space, viewer)
        self.context, self._scorer = _context(query), space.scorer
        self._slot = -1 if query.active else space.slot(viewer)
        self._live = self._ask(LIVE)
        self._built: list[_Asked] = []  # asked only if what the build prepared falls short
        self._built_rows = self._live[0][2].start

    def under(self, model: Model) -> "Ranking":
        """The same viewer's, where the same build has other live ratings. They share the built sources' work."""
        other = Ranking(model, self.query.space, self.query.viewer)
        other._built = self._built_sources()
        return other

    def top(self, count: int, allowed: Mask) -> Picks:
        """The best `count` of the allowed movies. A longer list starts with a shorter one.

        Each step finds further candidates, and lists the best of all that wait. None outscores an earlier step's.
        """
        pool, steps = Pool(self.query, allowed), list[Picks]()
        waiting = NO_FLOATS  # of each of the pool's movies, or -inf once it is listed
        for reach in chain(REACHES, repeat(REACHES[-1])):
            sure = self.propose_built(pool, reach)
            self.propose_live(pool, reach)
            scores = self.scores(pool.movies[len(waiting) : pool.size])
            waiting = np.concatenate([waiting, scores]) if steps else scores
            best = highest(waiting, min(count, sure)).astype(np.int64)
            steps.append(self._picks(pool, waiting, best))
            if not (count := count - len(best)) or not len(best):
                break
            waiting[best] = -np.inf
        return steps[0] if len(steps) == 1 else Picks.join(steps).descending()

    def shortlist(self, themes: Sequence[Mask], count: int) -> Picks:
        """Candidates for several narrow lists, scored at once, and best first.

        Each theme gives the `count` movies that lead by the sum of the sources' own scores, or all of its few.
        """
        query, built = self.query, self._built_sources()
        pool = Pool(query, reduce(np.logical_or, themes))
        sums = np.zeros(len(query.space.encoder.projection), np.float32)
        sums[-1] = -np.inf  # the column of all that nobody has watched
        for _, source, _ in built:
            if source.scores is not None:
                sums += source.scores
        sums = sums.take(query.space.encoder.columns)
        for theme in themes:
            if np.count_nonzero(theme) <= count:
                pool.take(theme[: len(pool.free)].nonzero()[0].astype(np.int32), count)
            else:
                pool.take(top(sums, count, allowed=theme).movies, count)
        pool.sources[: pool.size] = len(self._scorer.sources) + 1
        _propose([one for one in built + self._live if one[1].scores is None], pool, REACHES[0])
        scores = self._scorer.scores(self._features(pool.movies[: pool.size], -1), self.context)
        return self._picks(pool, scores, (-scores).argsort(kind="stable"))

    def candidates(self, allowed: Mask) -> Rows:
        """Those of a list's first step."""
        pool = Pool(self.query, allowed)
        self.propose_built(pool, REACHES[0])
        self.propose_live(pool, REACHES[0])
        return pool.movies[: pool.size]

    def propose_built(self, pool: Pool, reach: int) -> int:
        """Returns how many movies this step is sure of.

        Where a filter leaves few of the prepared candidates, they serve for that much less, and the sources come next.
        """
        space = self.query.space
        sure = reach * space.config.sure_candidates
        if self._slot >= 0 and (share := prepared.propose(space, self._slot, pool, reach)) * sure >= 1:
            return int(share * sure)
        _propose(self._built_sources(), pool, reach)
        return sure

    def propose_live(self, pool: Pool, reach: int) -> None:
        """Once no watched movie is left, what no source wants comes too, so that a list holds all that is allowed."""
        _propose(self._live, pool, reach)
        if pool.is_spent:
            start = pool.size
            pool.take(np.flatnonzero(pool.free).astype(np.int32), reach * self.query.space.config.sure_candidates)
            pool.sources[start : pool.size] = len(self._scorer.sources)

    def scores(self, movies: Rows) -> Floats:
        """Of any movies, all on one scale."""
        return self._scorer.scores(self.features(movies), self.context)

    def features(self, movies: Rows) -> Floats:
        """A row for each of the scorer's names, and a column for each of `movies`."""
        return self._features(movies, self._slot)

    def _features(self, movies: Rows, slot: int) -> Floats:
        features = np.zeros((len(self._scorer.names), len(movies)), np.float32)
        built = features[: self._built_rows]
        if slot < 0:
            self._describe_built(movies, built)
        elif len(missing := prepared.features(self.query.space, slot, movies, built)):
            built[:, missing] = self.built_features(movies.take(missing))
        for _, source, rows in self._live:
            source.describe(movies, features[rows])
        return features

    def built_features(self, movies: Rows) -> Floats:
        features = np.zeros((self._built_rows, len(movies)), np.float32)
        self._describe_built(movies, features)
        return features

    def _picks(self, pool: Pool, scores: Floats, places: Offsets) -> Picks:
        return Picks(pool.movies[places], scores[places], self._scorer.origins.take(pool.sources[places]))

    def _describe_built(self, movies: Rows, features: Floats) -> None:
        for _, source, rows in self._built_sources():
            source.describe(movies, features[rows])
        prepared.round_off(features)

    def _built_sources(self) -> list["_Asked"]:
        self._built = self._built or self._ask(BUILT)
        return self._built

    def _ask(self, sources: dict[str, type[Source]]) -> list["_Asked"]:
        spans = enumerate(self._scorer.sources)
        return [
            (at, sources[name](self.query), slice(start, stop)) for at, (name, start, stop) in spans if name in sources
        ]


_Asked = tuple[int, Source, slice]  # a source, with its position among the scorer's and the rows of its features


def _propose(asked: list[_Asked], pool: Pool, reach: int) -> None:
    for position, source, _ in asked:
        start = pool.size
        source.propose(pool, reach)
        if pool.size > start:
            pool.sources[start : pool.size] = position


def _context(query: Query) -> Floats:
    """What holds for the whole list: see `CONTEXT`."""
    activity, history, context = query.model.activity, query.history, np.empty(len(CONTEXT), np.float32)
    _write_context(
        activity.features, history.movies, history.times, query.viewer.now, activity.latest, query.active, context
    )
    return context


@brief_kernel
def _write_context(
    features: Floats, seen: Rows, times: Times, now: float, latest: float, active: bool, context: Floats
) -> None:
    popularity = trend = counted = 0.0
    for movie in seen[-_RECENT:]:
        if movie < len(features):
            popularity, trend = popularity + features[movie, POPULARITY], trend + features[movie, TREND]
            counted += 1
    # A site's own present stands in for the clock's, so that old data is ranked as it was when it was new.
    idle, span = (latest if times[-1] <= latest else now) - times[-1], times[-1] - times[0]
    context[0], context[1], context[4] = 1, np.log(float(len(seen))), active
    context[2], context[3] = popularity / max(counted, 1), trend / max(counted, 1)
    context[5] = np.log1p(span / _HOUR) if span > 0 else 0.0
    context[6] = np.log1p((_USUAL_IDLE if np.isnan(idle) else min(max(idle, 0.0), _LONGEST_IDLE)) / _HOUR)

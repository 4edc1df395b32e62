"""From a viewer to movies in order: candidates from the sources, then their features, then one score each."""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows, Times
from reelkin.base.kernels import brief_kernel
from reelkin.base.selection import highest
from reelkin.models.activity.trends import POPULARITY, TREND
from reelkin.models.model import Model
from reelkin.models.ranker.scorer import CONTEXT, Feature, Scorer
from reelkin.models.ranker.space import Codes, LearnedSpace
from reelkin.models.space import Viewer
from reelkin.recommend import prepared
from reelkin.recommend.picks import Picks
from reelkin.recommend.sources import BUILT, LIVE
from reelkin.recommend.sources.source import Pool, Query, Source

REACHES = (1, 3, 8)  # of the steps of a list, in usual numbers of candidates; the last is repeated

_RECENT = 20  # movies that the context's means are over
_HOUR = 3_600.0
_USUAL_IDLE = 720 * _HOUR  # for a history with no dates
_LONGEST_IDLE = 1e9


class Candidates(NamedTuple):
    movies: Rows
    sources: Rows  # positions in `Scorer.sources`; one past the last for what no source gave


def new_scorer(model: Model) -> Scorer:
    """For the sources that this model can serve, with no blend yet."""
    features: dict[str, list[Feature]] = {name: source.features(model) for name, source in (BUILT | LIVE).items()}
    return Scorer.of({name: own for name, own in features.items() if own}, model.activity.counting.opinion_spread)


class Ranking:
    """One viewer's. It can give several lists, which then share the sources' work."""

    def __init__(self, model: Model, space: LearnedSpace, viewer: Viewer) -> None:
        self.query = query = Query(model, space, viewer)
        self._scorer = scorer = space.scorer
        self._slot = -1 if query.active else space.slot(viewer)
        self._live = [(LIVE[name](query), start, stop) for name, start, stop in scorer.sources if name in LIVE]
        self._built: list[tuple[Source, int, int]] = []  # made only if what the build prepared falls short
        self._names = np.array([*(name for name, _, _ in scorer.sources), "rest"], object)
        self.context = _context(query)

    def top(self, count: int, allowed: Mask) -> Picks:
        """The best `count` of the allowed movies. A longer list starts with a shorter one.

        Each step finds further candidates, and lists the best of all that wait. None outscores an earlier step's.
        """
        listed: list[Picks] = []
        waiting, sure = None, self.query.space.config.sure_candidates
        for reach, found in self.steps(allowed):
            scored = Picks(found.movies, self.scores(found.movies), self._names.take(found.sources))
            waiting = scored if waiting is None else Picks.join([waiting, scored])
            best = highest(waiting.scores, min(count, sure * reach))
            listed.append(waiting.take(best))
            if not (count := count - len(best)) or not len(best):
                break
            waiting = waiting.without(best)
        return listed[0] if len(listed) == 1 else Picks.join(listed).descending()

    def steps(self, allowed: Mask) -> Iterator[tuple[int, Candidates]]:
        """Ever more candidates, with the reach of each step."""
        pool = Pool(self.query, allowed)
        for reach in chain(REACHES, repeat(REACHES[-1])):
            built, live = self.built_candidates(pool, reach), self.live_candidates(pool, reach)
            yield reach, Candidates(*map(np.concatenate, zip(built, live, strict=True))) if live else built

    def built_candidates(self, pool: Pool, reach: int) -> Candidates:
        if self._slot >= 0 and (found := prepared.candidates(self.query.space, self._slot, pool, reach)):
            return Candidates(*found)
        return _joined([source.propose(pool, reach) for source, _, _ in self._built_sources()], 0)

    def live_candidates(self, pool: Pool, reach: int) -> Candidates | None:
        """Once no watched movie is left, what no source wants comes too, so that a list holds all that is allowed."""
        found = [source.propose(pool, reach) for source, _, _ in self._live]
        if pool.is_spent:
            room = reach * self.query.space.config.sure_candidates
            found.append(pool.take(np.flatnonzero(pool.free).astype(np.int32), room))
        return _joined(found, len(self._scorer.sources) - len(self._live)) if any(map(len, found)) else None

    def scores(self, movies: Rows) -> Floats:
        """Of any movies, all on one scale."""
        return self._scorer.scores(self.features(movies), self.context, self.query.model.activity.watchers(movies) > 0)

    def features(self, movies: Rows) -> Floats:
        """A row for each of the scorer's names, and a column for each of `movies`."""
        features = np.zeros((len(self._scorer.names), len(movies)), np.float32)
        built = features[: self._live[0][1]]
        if self._slot < 0:
            prepared.decode(self.built_codes(movies), built)
        elif len(missing := prepared.features(self.query.space, self._slot, movies, built)):
            found = np.empty((len(built), len(missing)), np.float32)
            prepared.decode(self.built_codes(movies.take(missing)), found)
            built[:, missing] = found
        for source, start, stop in self._live:
            source.describe(movies, features[start:stop])
        return features

    def built_codes(self, movies: Rows) -> Codes:
        """The built sources' features, as they are stored. All pass through that form, so that all give one answer."""
        features = np.zeros((self._live[0][1], len(movies)), np.float32)
        for source, start, stop in self._built_sources():
            source.describe(movies, features[start:stop])
        return prepared.encode(features)

    def _built_sources(self) -> list[tuple[Source, int, int]]:
        if not self._built:
            spans = self._scorer.sources
            self._built = [(BUILT[name](self.query), start, stop) for name, start, stop in spans if name in BUILT]
        return self._built


def _joined(found: list[Rows], first: int) -> Candidates:
    sources = np.arange(first, first + len(found), dtype=np.int32).repeat(list(map(len, found)))
    return Candidates(np.concatenate(found), sources)


def _context(query: Query) -> Floats:
    """What holds for the whole list: see `CONTEXT`."""
    activity, history, context = query.model.activity, query.history, np.empty(len(CONTEXT), np.float32)
    moment = query.viewer.now, activity.latest, activity.drift, query.active
    _write_context(activity.features, history.movies, history.times, *moment, context)
    return context


@brief_kernel
def _write_context(
    features: Floats, seen: Rows, times: Times, now: float, latest: float, drift: float, active: bool, context: Floats
) -> None:
    popularity = trend = counted = 0.0
    for movie in seen[-_RECENT:]:
        if movie < len(features):
            popularity, trend = popularity + features[movie, POPULARITY], trend + features[movie, TREND]
            counted += 1
    # A site's own present stands in for the clock's, so that old data is ranked as it was when it was new.
    idle, span = (latest if times[-1] <= latest else now) - times[-1], times[-1] - times[0]
    context[0], context[1], context[4], context[7] = 1, np.log(float(len(seen))), active, drift
    context[2], context[3] = popularity / max(counted, 1), trend / max(counted, 1)
    context[5] = np.log1p(span / _HOUR) if span > 0 else 0.0
    context[6] = np.log1p((_USUAL_IDLE if np.isnan(idle) else min(max(idle, 0.0), _LONGEST_IDLE)) / _HOUR)

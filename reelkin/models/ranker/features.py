"""The blend's input: a viewer's candidates, joined by what is live now, with named features."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows, Times
from reelkin.base.kernels import kernel
from reelkin.base.selection import highest
from reelkin.models.activity import follows, trends
from reelkin.models.activity.activity import LiveSignals
from reelkin.models.activity.follows import add_follows
from reelkin.models.activity.trends import POPULARITY, TREND
from reelkin.models.config import RankerConfig
from reelkin.models.ranker import candidates as personal
from reelkin.models.ranker.candidates import Candidates

# `first_pass` is the personal score plus the live prior. `joined` is 1 for a movie that the first pass did not find,
# whose personal features are 0.
FEATURES = ("first_pass", "joined", *follows.FEATURES, *personal.FEATURES, *trends.FEATURES)
CONTEXT = ("constant", "length", "mean_popularity", "mean_trend", "active", "span", "idle", "drift")

FIRST_PASS, JOINED, FOLLOWS = (FEATURES.index(name) for name in ("first_pass", "joined", "follows"))
LENGTH = CONTEXT.index("length")

_FEATURE_COUNT, _CONTEXT_COUNT = len(FEATURES), len(CONTEXT)
_PERSONAL, _TRENDS = FEATURES.index(personal.FEATURES[0]), FEATURES.index(trends.FEATURES[0])
_RECENT = 20  # movies that the context's means are over
_HOUR = 3_600.0
_USUAL_IDLE = 720 * _HOUR  # for a history with no dates
_LOWEST_PRIOR = -10.0


class RankingInput(NamedTuple):
    movies: Rows
    features: Floats  # (FEATURES, movies)
    context: Floats  # (CONTEXT,): what holds for the whole list


@kernel
def ranking_input(
    config: RankerConfig, live: LiveSignals, candidates: Candidates, seen: Rows, times: Times, weights: Floats,
    now: float, active: bool, allowed: Mask,
) -> RankingInput:  # fmt: skip
    """`weights` are those of the last movies of `seen`. An empty `allowed` allows all."""
    movie_count, priors = len(live.features), live.priors[int(active)]
    taken = np.zeros(movie_count, np.bool_)
    for movie in seen:
        if movie < movie_count:
            taken[movie] = True
    room = config.candidates + config.trending_candidates + config.follow_candidates
    movies, places, size = np.empty(room, np.int32), np.empty(room, np.int32), 0
    for place, movie in enumerate(candidates.movies):
        if _take(movie, taken, allowed) and priors[movie] > _LOWEST_PRIOR:
            movies[size], places[size] = movie, place
            size += 1
            if size == config.candidates:
                break
    found = size

    # Those of the top that are candidates already use up a place, so that fresh builds rank few more.
    left = config.trending_candidates
    for movie in live.rising[int(active)]:
        if _take(movie, taken, allowed):
            movies[size], size, left = movie, size + 1, left - 1
        if not left or movie < 0:
            break
    followed = np.zeros(movie_count if len(live.follow_movies) else 0, np.float32)
    if len(followed):
        latest = seen[len(seen) - len(weights) :]
        met = add_follows(live.follow_offsets, live.follow_movies, live.follow_weights, latest, weights, followed)
        strengths = np.empty(len(met), np.float32)
        for at, movie in enumerate(met):
            strengths[at] = -np.inf if taken[movie] else followed[movie]
        for at in highest(strengths, config.follow_candidates):
            if _take(met[at], taken, allowed):
                movies[size], size = met[at], size + 1

    features = np.zeros((_FEATURE_COUNT, size), np.float32)
    for feature in range(len(candidates.steps)):
        step = candidates.steps[feature]
        for at in range(found):
            features[_PERSONAL + feature, at] = step * candidates.evidence[feature, np.uint32(places[at])]
    for at in range(size):
        movie = np.uint32(movies[at])
        first = features[_PERSONAL, at] * abs(features[_PERSONAL, at]) + priors[movie]
        features[FIRST_PASS, at] = np.sqrt(first) if first > 0 else -np.sqrt(-first)
        features[JOINED, at] = at >= found
        features[FOLLOWS, at] = np.sqrt(followed[movie]) if len(followed) else 0
        for feature in range(_FEATURE_COUNT - _TRENDS):
            features[_TRENDS + feature, at] = live.features[movie, feature]
    return RankingInput(movies[:size], features, _context(live, seen, times, now, active))


@kernel
def _take(movie: int, taken: Mask, allowed: Mask) -> bool:
    if movie < 0 or taken[movie] or (len(allowed) > 0 and not (movie < len(allowed) and allowed[movie])):
        return False
    taken[movie] = True
    return True


@kernel
def _context(live: LiveSignals, seen: Rows, times: Times, now: float, active: bool) -> Floats:
    popularity = trend = counted = 0.0
    for movie in seen[-_RECENT:]:
        if movie < len(live.features):
            popularity, trend = popularity + live.features[movie, POPULARITY], trend + live.features[movie, TREND]
            counted += 1
    # A site's own newest rating stands for the present, so that old data is ranked as it was when it was new.
    idle, span = (live.latest if times[-1] <= live.latest else now) - times[-1], times[-1] - times[0]
    context = np.empty(_CONTEXT_COUNT, np.float32)
    for at, value in enumerate((
        1.0, np.log(float(len(seen))), popularity / max(counted, 1), trend / max(counted, 1), 1.0 * active,
        np.log1p(span / _HOUR) if span > 0 else 0.0,
        np.log1p((_USUAL_IDLE if np.isnan(idle) else max(idle, 0.0)) / _HOUR), live.drift,
    )):  # fmt: skip
        context[at] = value
    return context

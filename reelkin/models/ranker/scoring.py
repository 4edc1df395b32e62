"""A candidate's score: the chance of a watch, times the chance of liking it, times what a stated taste says."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Mask, Rows, Times
from reelkin.base.handle import Handle
from reelkin.base.kernels import brief_kernel
from reelkin.base.selection import highest
from reelkin.base.tags import stored
from reelkin.models.activity.activity import LiveSignals
from reelkin.models.config import RankerConfig
from reelkin.models.ranker.blend import Blend, log_odds
from reelkin.models.ranker.candidates import Candidates
from reelkin.models.ranker.encoder import history_weights
from reelkin.models.ranker.features import FEATURES, RankingInput, ranking_input
from reelkin.models.ranker.signals.genres import LONGEST, Genres, genre_chances, genre_factors
from reelkin.models.ranker.signals.liking import liking_chances

LIKING, TASTE = FEATURES.index("liking"), FEATURES.index("taste")
_HIGHEST_SURGE = 0.6


@stored("scorer")
class Scorer(NamedTuple):
    blend: Blend
    genres: Genres
    lowest: float  # of the opinion scale
    highest: float
    opinion_spread: float  # the standard deviation of all opinions


Scoring = Handle[tuple[RankerConfig, Scorer]]


class Scored(NamedTuple):
    input: RankingInput
    scores: Floats
    genre_factors: Floats
    least_chances: Floats
    genre_chances: Floats


@brief_kernel
def score(
    model: Scoring, signals: Handle[LiveSignals], candidates: Candidates,
    seen: Rows, stars: Floats, times: Times, kinds: Kinds, now: float, active: bool, allowed: Mask,
) -> Scored:  # fmt: skip
    """A surge sets a least chance of a watch, since no past data may hold one for the blend to learn from."""
    (config, scorer), live = model.value, signals.value
    start = max(len(seen) - LONGEST, 0)
    weights = history_weights(config, scorer.lowest, scorer.highest, stars[start:], kinds[start:], len(seen))
    ranking = ranking_input(config, live, candidates, seen, times, weights, now, active, allowed)
    movies, features, context = ranking
    chances = genre_chances(config, scorer.genres, seen, times, weights)
    factors, scores = genre_factors(config, scorer.genres, chances, movies), log_odds(scorer.blend, features, context)
    tastes, least = np.empty(len(movies), np.float32), np.empty(len(movies), np.float32)
    for at in range(len(movies)):
        tastes[at] = features[TASTE, at] * abs(features[TASTE, at])
        least[at] = min(config.surge_weight * live.surge[movies[at]] ** 2, _HIGHEST_SURGE)
    liked = liking_chances(config, scorer.opinion_spread, features[LIKING], tastes)
    for at in range(len(movies)):
        watch = max(1 / (1 + np.exp(-max(scores[at], np.float32(-20)))), least[at])
        scores[at] = watch * liked[at] * factors[at]
    return Scored(ranking, scores, factors, least, chances)


@brief_kernel
def best_candidates(
    model: Scoring, signals: Handle[LiveSignals], candidates: Candidates,
    seen: Rows, stars: Floats, times: Times, kinds: Kinds, now: float, active: bool, allowed: Mask, count: int,
) -> tuple[Rows, Floats]:  # fmt: skip
    """Up to `count` of them, best first."""
    scored = score(model, signals, candidates, seen, stars, times, kinds, now, active, allowed)
    order = highest(scored.scores, count)
    movies, scores = np.empty(len(order), np.int32), np.empty(len(order), np.float32)
    for at in range(len(order)):
        movies[at], scores[at] = scored.input.movies[order[at]], scored.scores[order[at]]
    return movies, scores

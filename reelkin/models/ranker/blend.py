"""The fitted blend of the signals, which orders the shortlist, and the scores that come of it."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.models.ranker.signals import FIRST_PASS, Question, Signals, context_of, features_of, take_survey

_PLAIN_OFFSET = -6.0  # brings the root of a first-pass score to about the size of real log odds


@stored("blend")
class Blend(NamedTuple):
    """Log odds of a watch = (context @ linear) . features + outer . relu(inner @ features + context @ shifts)"""

    linear: Floats  # (context, features)
    inner: Floats  # (units, features)
    shifts: Floats  # (context, units)
    outer: Floats  # (units,)
    offset: Floats  # (context,): the part that is the same for a whole list
    lowest: Floats  # (context,): the range that the fit saw, beyond which it is not trusted
    highest: Floats


NO_BLEND = Blend(*(np.empty((0,) * rank, np.float32) for rank in (2, 2, 2, 1, 1, 1, 1)))  # keeps the first pass


@kernel
def log_odds(blend: Blend, features: Floats, context: Floats) -> Floats:
    """`features` is (features, movies). A history shorter than any that the fit saw leans on the first pass."""
    linear, inner, shifts, outer, offset, lowest, highest = blend
    trust = np.float32(min(np.exp(context[1] - lowest[1]), 1) if len(lowest) else 0)
    odds = np.empty(features.shape[1], np.float32)
    for at in range(len(odds)):
        odds[at] = (1 - trust) * (features[FIRST_PASS, at] + _PLAIN_OFFSET)
    if not (trust and len(odds)):
        return odds

    slopes, biases, level = np.zeros(len(features), np.float32), np.zeros(len(outer), np.float32), np.float32(0)
    for kind in range(len(context)):
        value = min(max(context[kind], lowest[kind]), highest[kind])
        level += trust * value * offset[kind]
        for feature in range(len(slopes)):
            slopes[feature] += trust * value * linear[kind, feature]
        for unit in range(len(biases)):
            biases[unit] += value * shifts[kind, unit]
    units, blended = np.dot(inner, features), np.dot(slopes, features)
    for unit in range(len(outer)):
        bias, weight = biases[unit], trust * outer[unit]
        for at in range(len(odds)):
            value = units[unit, at] + bias
            odds[at] += weight * value if value > 0 else np.float32(0)
    for at in range(len(odds)):
        odds[at] += blended[at] + level
    return odds


@kernel
def final_scores(signals: Signals, blend: Blend, question: Question) -> Floats:
    """The shortlist scores above 0, by the blend. Other movies score below, in the order of the first pass."""
    _, _, scores, shortlist, evidence = take_survey(signals, question)
    features = features_of(evidence, signals.traits, shortlist)
    blended = above_zero(log_odds(blend, features, context_of(signals, question)))
    below_zero(scores)
    for at, movie in enumerate(shortlist):
        scores[movie] = blended[at]
    return scores


@kernel
def above_zero(odds: Floats) -> Floats:
    """In place, log odds to log(1 + odds): close to the chance of a watch where that is small, and never flat."""
    for at in range(len(odds)):
        odds[at] = max(odds[at], 0) + np.log1p(np.exp(-min(abs(odds[at]), np.float32(60))))
    return odds


@kernel
def below_zero(scores: Floats) -> Floats:
    """In place, a smooth, rising map of first-pass scores. It is the same for every viewer, so their scores compare."""
    one = np.float32(1)
    for at in range(len(scores)):
        positive = scores[at] if scores[at] > 0 else np.float32(0)
        scores[at] = (scores[at] - positive) - one / (one + positive)
    return scores

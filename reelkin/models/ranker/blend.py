"""The fitted blend of the features, which gives the odds of a watch."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.models.ranker.features import FIRST_PASS, LENGTH

PLAIN_OFFSET = -6.0  # brings the root of a first-pass score to about the size of real log odds


@stored("blend")
class Blend(NamedTuple):
    """Log odds of a watch = (context @ linear) . features + outer . relu(inner @ features + context @ shifts)"""

    linear: Floats  # (context, features)
    inner: Floats  # (units, features)
    shifts: Floats  # (context, units)
    outer: Floats  # (units,)
    offset: Floats  # (context,): the part that is the same for a whole list
    bounds: Floats  # (2, context): the range that the fit saw, beyond which it is not trusted


NO_BLEND = Blend(*(np.empty((0,) * rank, np.float32) for rank in (2, 2, 2, 1, 1, 2)))  # keeps the first pass


@kernel
def log_odds(blend: Blend, features: Floats, context: Floats) -> Floats:
    """`features` is (features, movies). A history shorter than any that the fit saw leans on the first pass."""
    linear, inner, shifts, outer, offset, bounds = blend
    trust = np.float32(min(np.exp(context[LENGTH] - bounds[0, LENGTH]), 1) if len(bounds) else 0)
    odds = np.empty(features.shape[1], np.float32)
    for at in range(len(odds)):
        odds[at] = (1 - trust) * (features[FIRST_PASS, at] + PLAIN_OFFSET)
    if not (trust and len(odds)):
        return odds

    slopes, biases, level = np.zeros(len(features), np.float32), np.zeros(len(outer), np.float32), np.float32(0)
    for kind in range(len(context)):
        value = min(max(context[kind], bounds[0, kind]), bounds[1, kind])
        level += trust * value * offset[kind]
        for feature in range(len(slopes)):
            slopes[feature] += trust * value * linear[kind, feature]
        for unit in range(len(biases)):
            biases[unit] += value * shifts[kind, unit]
    for feature in range(len(slopes)):
        slope = slopes[feature]
        for at in range(len(odds)):
            odds[at] += slope * features[feature, at]
    units = np.dot(inner, features)
    for unit in range(len(outer)):
        bias, weight = biases[unit], trust * outer[unit]
        for at in range(len(odds)):
            value = units[unit, at] + bias
            odds[at] += weight * value if value > 0 else np.float32(0)
    for at in range(len(odds)):
        odds[at] += level
    return odds

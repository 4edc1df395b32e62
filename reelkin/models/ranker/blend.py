"""The fitted blend of the features, which gives the odds of a watch."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats
from reelkin.base.kernels import kernel
from reelkin.base.simd import WIDTH, dot, filled, load, store, where_positive
from reelkin.base.tags import stored
from reelkin.models.ranker.features import FIRST_PASS, LENGTH

PLAIN_OFFSET = -6.0  # brings the root of a first-pass score to about the size of real log odds


@stored("blend")
class Blend(NamedTuple):
    """The log odds of a watch: a linear model whose slopes depend on the context, plus a few small networks.

    (context @ linear) . features + context . offset + the sum of outer . relu(features @ inner + context @ shifts)
    """

    linear: Floats  # (context, features)
    offset: Floats  # (context,)
    inner: Floats  # (networks * features, WIDTH)
    shifts: Floats  # (networks * context, WIDTH)
    outer: Floats  # (networks, WIDTH)
    bounds: Floats  # (2, context): the range that the fit saw, beyond which it is not trusted


NO_BLEND = Blend(*(np.empty((0,) * rank, np.float32) for rank in (2, 1, 2, 2, 2, 2)))  # keeps the first pass


@kernel
def forward(blend: Blend, features: Floats, context: Floats, odds: Floats, units: Floats) -> None:
    """Write the log odds of the first len(odds) columns of `features`, and the last network's units for each."""
    linear, offset, inner, shifts, outer, _ = blend
    level = np.float32(0)
    for kind in range(len(context)):
        level += context[kind] * offset[kind]
    for at in range(len(odds)):
        odds[at] = level
    for feature in range(len(features)):
        slope = np.float32(0)
        for kind in range(len(context)):
            slope += context[kind] * linear[kind, feature]
        for at in range(len(odds)):
            odds[at] += slope * features[feature, at]
    for network in range(len(outer)):
        biases = filled(0)
        for kind in range(len(context)):
            biases += load(shifts, network * len(context) + kind) * context[kind]
        for at in range(len(odds)):
            store(units, at, biases)
        add_weighted_rows(inner[network * len(features) : (network + 1) * len(features)], features, units, len(odds))
        for at in range(len(odds)):
            store(units, at, where_positive(load(units, at), load(units, at)))
            odds[at] += dot(load(units, at), load(outer, network))


@kernel
def add_weighted_rows(rows: Floats, weights: Floats, sums: Floats, count: int) -> None:
    """sums[:count] += weights[: len(rows), :count].T @ rows. Four at a time, so that none waits for its last step."""
    for first in range(0, count, 4):
        second, third, fourth = min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)
        one, two, three, four = load(sums, first), load(sums, second), load(sums, third), load(sums, fourth)
        for at in range(len(rows)):
            row = load(rows, at)
            one += row * weights[at, np.uint32(first)]
            two += row * weights[at, np.uint32(second)]
            three += row * weights[at, np.uint32(third)]
            four += row * weights[at, np.uint32(fourth)]
        store(sums, first, one)
        store(sums, second, two)
        store(sums, third, three)
        store(sums, fourth, four)


@kernel
def log_odds(blend: Blend, features: Floats, context: Floats) -> Floats:
    """`features` is (features, movies). A history shorter than any that the fit saw leans on the first pass."""
    odds, bounds, trust = np.zeros(features.shape[1], np.float32), blend.bounds, np.float32(0)
    if len(bounds):
        trust, bounded = (
            np.float32(min(np.exp(context[LENGTH] - bounds[0, LENGTH]), 1)),
            np.empty(len(context), np.float32),
        )
        for kind in range(len(context)):
            bounded[kind] = min(max(context[kind], bounds[0, kind]), bounds[1, kind])
        forward(blend, features, bounded, odds, np.empty((len(odds), WIDTH), np.float32))
    for at in range(len(odds)):
        odds[at] = trust * odds[at] + (1 - trust) * (features[FIRST_PASS, at] + PLAIN_OFFSET)
    return odds

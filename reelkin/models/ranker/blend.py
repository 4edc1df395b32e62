"""The fitted blend of the features, which gives the odds of a watch."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats
from reelkin.base.kernels import kernel
from reelkin.base.simd import WIDTH, dot, filled, load, store, where_positive
from reelkin.base.tags import stored

UNITS = WIDTH  # of each network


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


@kernel
def forward(
    linear: Floats, offset: Floats, inner: Floats, shifts: Floats, outer: Floats, features: Floats, context: Floats,
    odds: Floats, units: Floats,
) -> None:  # fmt: skip
    """Write the log odds of the first len(odds) columns of `features`, and the last network's units for each."""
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

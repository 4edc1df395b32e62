"""Movie-to-movie weights: how much having watched one movie speaks for another.

There are two sets. EASE's say what is watched together, and the next-item model's say what is watched soon after.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored

# The sums of the positive weights and of their squares tell one strong reason from many weak ones. The opinion is the
# viewer's mean residual over the movies with a positive weight. Then comes the whole sum under each decay.
EASE_FEATURES = ("ease_positive", "ease_squares", "ease_opinion", "ease", "ease_recent")
NEXT_FEATURES = ("next_positive", "next_squares", "next_opinion", "next", "next_short", "next_long")

_OPINION_DAMPING = 0.1

Bytes = NDArray[np.int8]


@stored("item_weights")
class ItemWeights(NamedTuple):
    """By place. In the *head*, the first len(steps) places, each pair weighs `table[from, to] * steps[from]`.

    One byte a pair costs no accuracy, and a row of bytes adds up faster than a pruned row of floats. Each other movie
    has a short sparse row in the *tail*.
    """

    table: Bytes
    steps: Floats
    tail_offsets: Offsets
    tail_targets: Rows
    tail_weights: Floats
    decays: Floats  # each is one way to weigh a history: a movie counts decay ** (how many came after it)
    window: int  # only this many of the latest movies count


@kernel
def spread(signal: ItemWeights, places: Rows, weights: Floats) -> Floats:
    """For every place, the weighted sum over the history, under the first decay."""
    table, steps, tail_offsets, tail_targets, tail_weights, decays, window = signal
    sums = np.zeros(len(tail_offsets) - 1, np.float32)
    rows, scales = np.zeros(len(places) + 3, np.int32), np.zeros(len(places) + 3, np.float32)
    size, fade = 0, np.float32(1)
    for at in range(len(places) - 1, max(len(places) - window, 0) - 1, -1):
        place, weight = places[at], weights[at] * fade
        fade *= decays[0]
        if place < len(steps):
            rows[size], scales[size] = place, weight * steps[place]
            size += 1
        else:
            for link in range(tail_offsets[place], tail_offsets[place + 1]):
                sums[tail_targets[link]] += weight * tail_weights[link]
    for at in range(0, size, 4):  # four rows at a time, so that the waits for memory overlap
        first, second, third, fourth = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
        one, two, three, four = scales[at], scales[at + 1], scales[at + 2], scales[at + 3]
        for to in range(len(steps)):
            pair = one * table[first, to] + two * table[second, to]
            sums[to] += pair + three * table[third, to] + four * table[fourth, to]
    return sums


@kernel
def write_evidence(
    signal: ItemWeights, places: Rows, weights: Floats, residuals: Floats, targets: Rows, sums: Floats
) -> None:
    """`sums` starts at zero. It has a row for each feature, and a column for each of `targets`."""
    table, steps, tail_offsets, tail_targets, tail_weights, decays, window = signal
    found, fades = np.empty(len(targets), np.float32), np.empty(len(decays), np.float32)
    columns, in_head = np.zeros(len(targets), np.int32), np.zeros(len(targets), np.float32)
    for target in range(len(targets)):
        if targets[target] < len(steps):
            columns[target], in_head[target] = targets[target], 1
    for kind in range(len(decays)):
        fades[kind] = 1
    by_place = np.empty(len(tail_offsets), np.float32)
    for at in range(len(places) - 1, max(len(places) - window, 0) - 1, -1):
        place = places[at]
        if place < len(steps):
            for target in range(len(targets)):
                found[target] = table[np.uint32(place), np.uint32(columns[target])]
            step = steps[place]
            for target in range(len(targets)):
                found[target] *= step * in_head[target]
        else:
            for target in range(len(targets)):
                by_place[targets[target]] = 0
            for link in range(tail_offsets[place], tail_offsets[place + 1]):
                by_place[tail_targets[link]] = tail_weights[link]
            for target in range(len(targets)):
                found[target] = by_place[targets[target]]
        weight, residual = weights[at] * fades[0], residuals[at] * fades[0]
        for target in range(len(targets)):
            positive = found[target] if found[target] > 0 else np.float32(0)
            sums[0, target] += weight * positive
            sums[1, target] += weight * positive * positive
            sums[2, target] += residual * positive
        for kind in range(len(decays)):
            weight = weights[at] * fades[kind]
            for target in range(len(targets)):
                sums[3 + kind, target] += weight * found[target]
            # Stopping short of zero keeps clear of denormal numbers, which are slow.
            fades[kind] = max(fades[kind] * decays[kind], np.float32(1e-12))
    for target in range(len(targets)):
        sums[2, target] /= abs(sums[0, target]) + np.float32(_OPINION_DAMPING)

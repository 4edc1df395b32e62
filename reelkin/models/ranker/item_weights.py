"""Movie-to-movie weights: how much having watched one movie speaks for another.

There are two sets. EASE's say what is watched together, and the next-item model's say what is watched soon after.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.models.ranker.encoder import Encoded

_OPINION_DAMPING = 0.1

Bytes = NDArray[np.int8]


@stored("item_weights")
class ItemWeights(NamedTuple):
    """By column. In the *head*, the first len(steps) columns, each pair weighs `table[from, to] * steps[from]`.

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

    def spread(self, history: Encoded) -> Floats:
        """For every column, the weighted sum over the history, under the first decay."""
        sums, latest = np.zeros(len(self.tail_offsets), np.float32), slice(-self.window, None)
        _spread(*self[:6], history.columns[latest], history.weights[latest], sums)
        return sums

    def add_sums(self, history: Encoded, targets: Rows, sums: Floats) -> None:
        """`sums` starts at zero, and has a column for each of `targets`.

        Its first rows get the sums of the positive weights and of their squares, which tell one strong reason from many
        weak ones, and the viewer's mean residual over those movies. Then comes the whole sum under each further decay.
        """
        latest = slice(-self.window, None)
        _add_sums(*self[:6], history.columns[latest], history.weights[latest], history.residuals[latest], targets, sums)


@kernel
def _spread(
    table: Bytes, steps: Floats, tail_offsets: Offsets, tail_targets: Rows, tail_weights: Floats, decays: Floats,
    columns: Rows, weights: Floats, sums: Floats,
) -> None:  # fmt: skip
    rows, scales = np.empty(len(columns) + 3, np.int32), np.empty(len(columns) + 3, np.float32)
    size, fade = 0, np.float32(1)
    for at in range(len(columns) - 1, -1, -1):
        column, weight = columns[at], weights[at] * fade
        fade *= decays[0]
        if column < len(steps):
            rows[size], scales[size] = column, weight * steps[column]
            size += 1
        else:
            for link in range(tail_offsets[column], tail_offsets[column + 1]):
                sums[tail_targets[link]] += weight * tail_weights[link]
    for at in range(size, size + 3):
        rows[at], scales[at] = 0, 0
    for at in range(0, size, 4):  # four rows at a time, so that the waits for memory overlap
        first, second, third, fourth = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
        one, two, three, four = scales[at], scales[at + 1], scales[at + 2], scales[at + 3]
        for to in range(len(steps)):
            pair = one * table[first, to] + two * table[second, to]
            sums[to] += pair + three * table[third, to] + four * table[fourth, to]


@kernel
def _add_sums(
    table: Bytes, steps: Floats, tail_offsets: Offsets, tail_targets: Rows, tail_weights: Floats, decays: Floats,
    columns: Rows, weights: Floats, residuals: Floats, targets: Rows, sums: Floats,
) -> None:  # fmt: skip
    found, fades = np.empty(len(targets), np.float32), np.empty(len(decays), np.float32)
    by_column = np.empty(len(tail_offsets), np.float32)
    for kind in range(len(decays)):
        fades[kind] = 1
    for at in range(len(columns) - 1, -1, -1):
        column = np.uint32(columns[at])
        if column < len(steps):
            for target in range(len(targets)):
                found[target] = table[column, np.uint32(targets[target])] if targets[target] < len(steps) else 0
        else:
            for target in range(len(targets)):
                by_column[targets[target]] = 0
            for link in range(tail_offsets[column], tail_offsets[column + 1]):
                by_column[tail_targets[link]] = tail_weights[link]
            for target in range(len(targets)):
                found[target] = by_column[targets[target]]
        step = steps[column] if column < len(steps) else np.float32(1)
        weight, residual = weights[at] * fades[0], residuals[at] * fades[0]
        for target in range(len(targets)):
            positive = step * found[target] if found[target] > 0 else np.float32(0)
            sums[0, target] += weight * positive
            sums[1, target] += weight * positive * positive
            sums[2, target] += residual * positive
        for kind in range(len(decays)):
            weight = step * weights[at] * fades[kind]
            for target in range(len(targets) if kind else 0):
                sums[2 + kind, target] += weight * found[target]
            # Stopping short of zero keeps clear of denormal numbers, which are slow.
            fades[kind] = max(fades[kind] * decays[kind], np.float32(1e-12))
    for target in range(len(targets)):
        sums[2, target] /= abs(sums[0, target]) + np.float32(_OPINION_DAMPING)

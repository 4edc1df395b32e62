"""Picking the highest scores."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.kernels import kernel

_LANES = 64  # floats that one turn of a vectorized loop takes
_LOWEST = np.finfo(np.float32).min


class Ranked(NamedTuple):
    """Movie rows, best first; ties go by row."""

    movies: Rows
    scores: Floats


def top(scores: Floats, count: int, seen: Rows, allowed: Mask | None = None) -> Ranked:
    """The `count` highest of `scores` that are `allowed` and not `seen`. Overwrites the scores of those not allowed."""
    if allowed is not None:
        _bar_others(scores, allowed)
    rows = best_of(scores, count, seen)
    return Ranked(rows, scores[rows])


@kernel
def best_of(scores: Floats, count: int, seen: Rows) -> Rows:
    """As `highest`, without the distinct rows in `seen`."""
    own_scores = np.empty(len(seen), np.float32)
    for at, row in enumerate(seen):
        own_scores[at], scores[row] = scores[row], -np.inf
    rows = highest(scores, count)
    for at, row in enumerate(seen):
        scores[row] = own_scores[at]
    return rows


@kernel
def _bar_others(scores: Floats, allowed: Mask) -> None:
    for row in range(len(scores)):
        scores[row] = scores[row] if allowed[row] else -np.inf


@kernel
def highest(scores: Floats, count: int) -> Rows:
    """The positions of the `count` highest scores above -inf, highest first, ties by position.

    The scores are dealt into about 2 * count groups. The count-th highest of the groups' maxima is a floor that few
    more than `count` scores reach, and only those are ranked. Vector instructions do nearly all of it.
    """
    if not count:
        return np.empty(0, np.int32)
    maxima = np.full(_padded(min(2 * count, len(scores))), -np.inf, np.float32)
    for start in range(0, len(scores), len(maxima)):
        dealt = scores[start : start + len(maxima)]
        for at in range(len(dealt)):
            maxima[at] = dealt[at] if dealt[at] > maxima[at] else maxima[at]
    floor, ranks = _LOWEST, _ranks(maxima, len(maxima))
    for at in range(len(maxima)):
        if ranks[at] == count - 1:
            floor = max(floor, maxima[at])

    reaching = np.zeros(_padded(len(scores)), np.uint8)
    for at in range(len(scores)):
        reaching[at] = scores[at] >= floor
    positions, size, ties, eights = np.empty(len(scores), np.int32), 0, 0, reaching.view(np.int64)
    for eight in range(len(eights)):
        if eights[eight]:
            for at in range(8 * eight, min(8 * eight + 8, len(scores))):
                positions[size] = at
                ties += scores[at] == floor
                size += (scores[at] > floor) | ((scores[at] == floor) & (ties <= count))

    held = np.zeros(_padded(size), np.float32)
    for at in range(size):
        held[at] = scores[positions[at]]
    best, ranks = np.empty(min(count, size), np.int32), _ranks(held, size)
    for at in range(size):
        if ranks[at] < count:
            best[ranks[at]] = positions[at]
    return best


@kernel
def _ranks(values: Floats, size: int) -> Rows:
    """How many of the first `size` values come before each: those that are higher, or equal and earlier."""
    ranks = np.zeros(len(values), np.int32)
    for other in range(size):
        value, place = values[other], np.int32(other)
        for at in range(len(values)):
            ranks[at] += (value > values[at]) | ((value == values[at]) & (place < np.int32(at)))
    return ranks


@kernel
def _padded(size: int) -> int:
    return max(size + _LANES - 1, _LANES) // _LANES * _LANES

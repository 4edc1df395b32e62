"""Picking rows, and the highest scores."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import NO_ROWS, Floats, Mask, Rows
from reelkin.base.kernels import brief_kernel, kernel

_LANES = 64  # floats that one turn of a vectorized loop takes
_LOWEST = np.finfo(np.float32).min


class Ranked(NamedTuple):
    """Movie rows, best first; ties go by row."""

    movies: Rows
    scores: Floats


def top(scores: Floats, count: int, seen: Rows = NO_ROWS, allowed: Mask | None = None) -> Ranked:
    """The `count` highest of `scores` that are `allowed` and not `seen`. Either may reach past the scores."""
    rows = highest(_kept(scores, seen, np.ones(len(scores), np.bool_) if allowed is None else allowed), count)
    return Ranked(rows, scores.take(rows))


def take_rows(table: Floats, rows: Rows) -> Floats:
    """Zeros for a row past the last."""
    taken: Floats = table.take(rows, axis=0, mode="clip")
    taken[rows >= len(table)] = 0
    return taken


@brief_kernel
def mask_of(rows: Rows, size: int) -> Mask:
    """True at those of `rows` that are below `size`."""
    mask = np.zeros(size, np.bool_)
    for row in rows:
        if row < size:
            mask[row] = True
    return mask


@brief_kernel
def _kept(scores: Floats, seen: Rows, allowed: Mask) -> Floats:
    kept = np.empty(min(len(scores), len(allowed)), np.float32)
    for row in range(len(kept)):
        score = scores[row]
        kept[row] = score if allowed[row] else np.float32(-np.inf)
    for row in seen:
        if row < len(kept):
            kept[row] = -np.inf
    return kept


@brief_kernel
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

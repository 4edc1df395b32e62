"""Picking the highest scores."""

import numpy as np

from reelkin.arrays import Floats, Mask, Rows, kernel
from reelkin.spaces.base import Ranked

_BLOCK = 64


def top(scores: Floats, count: int, seen: Rows, allowed: Mask | None = None) -> Ranked:
    """The `count` highest of `scores` that are `allowed` and not `seen`. Overwrites the scores of the others."""
    return Ranked(*_top_eligible(scores, count, seen, allowed))


@kernel
def _top_eligible(scores: Floats, count: int, seen: Rows, allowed: Mask | None) -> tuple[Rows, Floats]:
    if allowed is not None:
        for row in range(len(scores)):
            scores[row] = scores[row] if allowed[row] else -np.inf
    for row in seen:
        scores[row] = -np.inf
    rows = highest(scores, count)
    return rows, scores[rows]


@kernel
def highest(scores: Floats, count: int) -> Rows:
    """The positions of the `count` highest scores above -inf, highest first, ties by position.

    Scores over a floor collect in a buffer. Each time it fills, it is cut to the best `count`, and the floor rises.
    """
    held = np.empty(2 * count + 2 * _BLOCK, np.int32)
    size, floor = 0, np.float32(-np.inf)
    for start in range(0, len(scores) if count else 0, _BLOCK):
        block = scores[start : start + _BLOCK]
        above = 0
        for at in range(len(block)):
            above += block[at] > floor
        if above:
            for at in range(len(block)):
                held[size] = start + at
                size += block[at] > floor
            if size > 2 * count + _BLOCK - 1:
                held[:count] = _in_order(scores, held[:size])[:count]
                size, floor = count, scores[held[count - 1]]
    return _in_order(scores, held[:size])[:count]


@kernel
def _in_order(scores: Floats, positions: Rows) -> Rows:
    return positions[np.argsort(-scores[positions], kind="mergesort")]

"""Keeping out what the viewer is predicted to rate low."""

from collections.abc import Callable

import numpy as np

from reelkin.base.arrays import Mask, Rows
from reelkin.recommend.picks import Order, Picks, followed_by, without
from reelkin.recommend.predict import Rater

Test = Callable[[Rows], Mask]  # which of these movies are good enough; too costly to ask of every movie, as a rule

_HEADS = 50, 200  # of an order, which are tested before all the rest
_TESTED_AT_ONCE = 8_192


def rated_at_least(lowest: float, rater: Rater) -> Test:
    return lambda movies: rater(movies) >= np.float32(lowest)


def passing_first(order: Order, test: Test) -> Order:
    """Those of the order's head that pass the test lead, and all others follow."""

    def passed(count: int, allowed: Mask) -> Picks:
        head = order(_HEADS[0], allowed)
        return head.take(test(head.movies).nonzero()[0][:count])

    return followed_by(passed, order)


def passing(order: Order, test: Test) -> Order:
    """The head of the order is tested first. Only if too few of those pass are all the others, which come after."""

    def tested(count: int, allowed: Mask) -> Picks:
        for depth in _HEADS:
            head = order(depth, allowed)
            passed = head.take(test(head.movies).nonzero()[0][:count])
            if len(passed.movies) == count or len(head.movies) < depth:
                return passed
        others = without(head.movies, allowed)
        rows = np.flatnonzero(others).astype(np.int32)
        for some in np.array_split(rows, 1 + len(rows) // _TESTED_AT_ONCE):
            others[some] = test(some)
        tail = order(count - len(passed.movies), others)
        return Picks.join([passed, tail._replace(scores=np.minimum(tail.scores, head.scores.min()))])

    return tested

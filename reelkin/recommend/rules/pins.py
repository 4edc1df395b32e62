"""Movies that an editor puts first."""

from collections.abc import Sequence

import numpy as np

from reelkin.base.arrays import Mask, Rows
from reelkin.base.live_ids import UNKNOWN
from reelkin.catalog.live import LiveCatalog
from reelkin.recommend.picks import Order, Picks, without
from reelkin.recommend.rules.ratings import Test

PIN = "pin"


def known_rows(catalog: LiveCatalog, movies: Sequence[str]) -> Rows:
    """Each once, in order."""
    rows = catalog.rows(list(dict.fromkeys(movies)))
    return rows.compress(rows != UNKNOWN)


def pinned(order: Order, pins: Rows, test: Test | None) -> Order:
    """Those of `pins` that are allowed and pass the test lead, at the score of the best of the rest."""

    def led(count: int, allowed: Mask) -> Picks:
        first = pins[pins < len(allowed)]
        first = first[allowed.take(first)]
        first = first if test is None else first[test(first)]
        rest = order(max(count - len(first), 1), without(first, allowed))
        scores = np.full(len(first), rest.scores[0] if len(rest.scores) else 1, np.float32)
        return Picks.join([Picks.of(first, scores, PIN), rest]).take(slice(count))

    return led

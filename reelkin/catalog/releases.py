"""When each movie comes out, and so which lists may hold it."""

import math
from typing import NamedTuple

from reelkin.base.arrays import Mask, Sums, Times
from reelkin.catalog.filters import Scope

_YEAR = 365.2425 * 86_400


def as_years(times: Times) -> Sums:
    """1999.5 is the middle of 1999."""
    return 1970 + times / _YEAR


class Listings(NamedTuple):
    """The shows and films of each scope, by row. None stands for every row."""

    masks: dict[Scope, Mask | None]
    until: float  # the next release, which ends their truth

    @classmethod
    def of(cls, titles: Mask, dates: Times, now: float) -> "Listings":
        upcoming = titles & (dates > now)
        masks = {Scope.RELEASED: titles & ~upcoming, Scope.UPCOMING: upcoming, Scope.ANY: titles}
        until = float(dates.min(where=upcoming, initial=math.inf))
        return cls({scope: None if mask.all() else mask for scope, mask in masks.items()}, until)

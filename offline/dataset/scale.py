"""The scale that a column of ratings is on, and the strays that are not on it."""

import numpy as np
import polars as pl

from reelkin.base.arrays import Floats, Offsets
from reelkin.data.scale import Scale

# Narrowest first. The last two are taken only if the ratings reach into their outer half.
_CUSTOMARY = [(0, 1), (-1, 1), (1, 5), (0.5, 5), (0, 5), (1, 10), (0, 10), (-10, 10), (0, 100)]
_NEAR = 10  # a rating within this of a scale may just show that the scale is wider
_RARE = 0.01


def scale_of(ratings: pl.Series) -> Scale | None:
    """The customary scale that holds the ratings, or else their own range. None if there are none."""
    values = ratings.cast(pl.Float32).unique().drop_nulls().drop_nans().sort().to_numpy()
    return _holding(values) if len(values) else None


def scale_without_strays(ratings: pl.Series) -> Scale | None:
    """The scale of all but the strays, which are codes for "not rated", or lie far off, or are rare and past its end.

    Counts, such as plays, crowd at their low end and thin out without limit. They have no strays.
    """
    tally = ratings.drop_nulls().alias("rating").value_counts().sort("rating")
    if tally.is_empty():
        return None
    values, counts = tally["rating"].to_numpy(), tally["count"].to_numpy().astype(np.int64)
    plain = np.ones(len(values), np.bool_)
    if len(values) > 2:
        plain[0] = not (values[0] == -1 and values[1] >= 0 and values[-1] > 2)
        plain[-1] = not (values[-1] == 99 and values[-2] <= 10 and is_bounded(values[:-1], counts[:-1]))
    return _holding(_without_rare(*_without_far(values[plain], counts[plain])))


def _without_far(values: Floats, counts: Offsets) -> tuple[Floats, Offsets]:
    """From the middle half outward, takes in whatever is within one more span of the scale so far."""
    inside, grown = slice(0), _middle(counts, 0.25)
    while grown != inside:
        inside, scale = grown, _holding(values[grown])
        reach = max(scale.span, _NEAR)
        grown = slice(values.searchsorted(scale.lowest - reach), values.searchsorted(scale.highest + reach, "right"))
    return (values[inside], counts[inside]) if is_bounded(values[inside], counts[inside]) else (values, counts)


def _without_rare(values: Floats, counts: Offsets) -> Floats:
    """Where a customary scale holds all but a few, and its top fifth is far more used than all that lies outside it."""
    middle = _middle(counts, _RARE)
    lowest, highest = scale = _holding(values[middle])
    inside = (values >= min(lowest, 0)) & (values <= highest)  # 0 is a rating, however rare
    at_top = inside & (values > highest - scale.span / 5)
    ends = scale in _CUSTOMARY and highest > 1 and 10 * counts[~inside].sum() < counts[at_top].sum()
    return values[inside] if ends and is_bounded(values[middle], counts[middle]) else values


def _holding(values: Floats) -> Scale:
    """For distinct ratings in ascending order."""
    least, most = float(values[0]), float(values[-1])
    for lowest, highest in _CUSTOMARY:
        reached = highest - lowest <= 10 or (least < lowest / 2 if lowest else most > highest / 2)
        if lowest <= least and most <= highest and reached and not ((lowest, highest) == (1, 5) and _in_halves(values)):
            return Scale(float(lowest), float(highest))
    return Scale(least, most)


def _in_halves(values: Floats) -> bool:
    return bool((values % 1).any() and not (values % 0.5).any())


def _middle(counts: Offsets, share: float) -> slice:
    """The values that are left when no more than this share of the ratings is cut off at each end."""
    below = counts.cumsum()
    return slice(below.searchsorted(share * below[-1], "right"), below.searchsorted((1 - share) * below[-1]) + 1)


def is_bounded(values: Floats, counts: Offsets) -> bool:
    """Whether these look like ratings and not like counts: two flags, or a mean well above the lowest."""
    mean = np.average(values, weights=counts)
    return values.tolist() == [0, 1] or bool(mean - values[0] > 0.35 * (values[-1] - values[0]))

"""Sums over ratings, for each movie. They add up, so a change costs only its own terms and can be taken back."""

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Rows, Sums, Times
from reelkin.base.kernels import kernel
from reelkin.data.scale import opinion
from reelkin.models.activity.weights import OPENING, PEOPLE, TRUST, WEIGHT

SCALES = 5
OPINION_SCALE = 2  # the one over which recent opinions fade

# Columns. The last three fade with age, and have one column for each scale.
WATCHERS, OPINIONS, OPINION_SUM, RECENT_OPINIONS, RECENT_OPINION_SUM, WEIGHTS = range(6)
PEOPLES, OPENINGS, COLUMNS = (WEIGHTS + SCALES * step for step in (1, 2, 3))

_FORGOTTEN = 12.0  # ages, in units of a scale


@kernel
def add_counts(
    counts: Sums, sign: float, scales: Times, lowest: float, highest: float,
    movies: Rows, stars: Floats, kinds: Kinds, weights: Floats, ages: Times,
) -> None:  # fmt: skip
    """A rating fades by exp(-age / scale). One with no age is in the totals alone."""
    for at in range(len(movies)):
        row, trust = counts[movies[at]], sign * weights[at, TRUST]
        if trust == 0:
            continue
        value = opinion(stars[at], kinds[at], lowest, highest)
        row[WATCHERS] += sign
        if not np.isnan(value):
            row[OPINIONS] += trust
            row[OPINION_SUM] += trust * value
        for scale in range(SCALES):
            if ages[at] < _FORGOTTEN * scales[scale]:
                fade = sign * np.exp(np.float32(-ages[at] / scales[scale]))
                row[WEIGHTS + scale] += fade * weights[at, WEIGHT]
                row[PEOPLES + scale] += fade * weights[at, PEOPLE]
                row[OPENINGS + scale] += fade * weights[at, OPENING]
                if scale == OPINION_SCALE and not np.isnan(value):
                    row[RECENT_OPINIONS] += fade * weights[at, PEOPLE]
                    row[RECENT_OPINION_SUM] += fade * weights[at, PEOPLE] * value


def fades(scales: Times, age: float) -> Sums:
    """What each column is multiplied by when all its ratings grow older by `age`."""
    by_scale = np.exp(-age / scales)
    return np.concatenate([np.ones(RECENT_OPINIONS), by_scale[[OPINION_SCALE] * 2], np.tile(by_scale, 3)])

"""From the counts to what is popular, trending and liked."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Mask, Sums, Times
from reelkin.models.activity import counts as column
from reelkin.models.activity.counts import SCALES
from reelkin.models.config import ActivityConfig
from reelkin.models.liking import USUAL_OPINION

_TRENDS, _OPENINGS = range(1, SCALES - 1), range(2, SCALES)  # the shortest scale is too noisy for all but surges

FEATURES = (
    "popularity",  # the log of a movie's share of all watches
    "liking",  # its mean opinion, less that of all movies
    "trend",  # the log of its share of recent watches, over its share of all; the mean of the scales
    *(f"trend_{scale}" for scale in _TRENDS),  # the same at each scale
    *(f"opening_{scale}" for scale in _OPENINGS),  # the same among the watches that open a settled user's visit
    "surge",  # the least chance of a watch, from the highest share at any scale that very many people stand behind
    "watchers",
    "counter",  # about the log odds of a watch, by the share of recent watches alone
)
POPULARITY, LIKING, TREND = (FEATURES.index(name) for name in ("popularity", "liking", "trend"))

_FLOOR = 0.2  # of an even share; added before taking a log
_NEXT_WATCHES = 5
_HIGHEST_SURGE = 0.6
_RECENT_DAMPING = 8  # times the usual damping, toward a movie's opinions of all time


class Trends(NamedTuple):
    """By movie row."""

    features: Floats  # (movies, FEATURES)
    people: Floats  # (scales, movies): its recent watchers, by their trust
    popular: Floats  # the share of all watches
    recent: Floats  # the share of recent watches
    counted: Floats  # the same by a plain counter, which believes everyone
    returning: Floats  # the share of recent openings
    mean_opinion: float


def trends_of(counts: Sums, scales: Times, config: ActivityConfig, rated: int, is_new: Mask) -> Trends:
    """`rated` is how many movies had ratings at the build. `is_new` marks those that are new to the site."""
    table = np.maximum(counts.T, 0, dtype=np.float32, order="C")
    weights, people, openings = table[column.WEIGHTS :].reshape(3, SCALES, -1)
    popular = table[column.WATCHERS] / max(table[column.WATCHERS].sum(), 1)
    backing = _backing(people, config.trend_people)
    lift = people / np.float32(config.lift_people)
    ceilings = popular * (1 + lift * lift * lift)
    # A new movie has no past to be held to, so its ceiling goes by its people alone.
    ceilings = np.maximum(ceilings, is_new * np.float32(config.new_ceiling) * lift[_TRENDS[-1]] ** 3)
    trends = _shares(weights * backing, weights, ceilings, popular, scales, config.trend_damping)
    shares = weights[_TRENDS] / np.maximum(weights[_TRENDS].sum(axis=1), scales[_TRENDS], dtype="f4")[:, None]
    counted = shares.mean(axis=0)
    counted += (1 - min(counted.sum(), 1)) * popular
    recent = np.minimum(counted, ceilings[_TRENDS].mean(axis=0))
    believed = openings * backing
    opened = _shares(believed[1:], openings[1:], ceilings[1:], recent, 0 * scales, config.trend_damping)
    surge = (
        weights * _backing(people, config.surge_people) / np.maximum(weights.sum(axis=1), scales, dtype="f4")[:, None]
    )
    mean, liking = _liking(table, config.opinion_damping)

    def logs(shares: Floats) -> Floats:
        return np.log(shares * np.float32(rated) + np.float32(_FLOOR))

    popularity, trend = logs(popular), logs(recent)
    columns = [
        popularity,
        liking,
        trend - popularity,
        *(logs(np.vstack([trends[_TRENDS], opened[1:]])) - popularity),
        np.minimum(np.float32(config.surge_weight) * surge.max(axis=0) ** 2, _HIGHEST_SURGE),
        table[column.WATCHERS],
        trend + np.log(np.float32(_NEXT_WATCHES / rated)),
    ]
    return Trends(np.column_stack(columns), people, popular, recent, counted, opened.mean(axis=0), mean)


def _backing(people: Floats, half: float) -> Floats:
    """How far to believe a count with that many people behind it: a few can't make a trend."""
    squares = people * people
    backing: Floats = squares / (squares + np.float32(half**2))
    return backing


def _shares(
    believed: Floats, counts: Floats, ceilings: Floats, fallback: Floats, scales: Times, damping: float
) -> Floats:
    """Shortest scale first. What is not believed, or has not happened yet, is shared out as at the next longer one.

    A blend learns to amplify whatever is merely damped. So a share also has a ceiling, which few people can't lift.
    """
    shares = np.empty_like(counts)
    for scale in reversed(range(len(shares))):
        whole = np.float32(max(counts[scale].sum(), scales[scale]) + damping)
        share = (believed[scale] + (whole - believed[scale].sum()) * fallback) / whole
        fallback = shares[scale] = np.minimum(share, np.maximum(fallback, ceilings[scale]))
    return shares


def mean_opinions(counts: Sums | Floats, damping: float) -> tuple[float, Floats]:
    """That of all movies, and each one's, damped toward it."""
    count, total = counts[:, column.OPINIONS], counts[:, column.OPINION_SUM]
    mean = float(total.sum() + USUAL_OPINION * damping) / float(count.sum() + damping)
    return mean, ((total + damping * mean) / (count + damping)).astype(np.float32)


def _liking(table: Floats, damping: float) -> tuple[float, Floats]:
    """Recent opinions, damped toward those of all time."""
    (mean, ever), pull = mean_opinions(table.T, damping), _RECENT_DAMPING * damping
    return mean, (table[column.RECENT_OPINION_SUM] + pull * ever) / (table[column.RECENT_OPINIONS] + pull) - mean

"""Counts the activity of a build's ratings."""

from dataclasses import replace

import numpy as np

from offline.compute.executor import Executor, shards
from reelkin.base.arrays import Sums, Times
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale
from reelkin.models.activity.activity import Activity, Counted, latest_times
from reelkin.models.activity.clock import Clock
from reelkin.models.activity.counting import Counting
from reelkin.models.activity.counts import COLUMNS
from reelkin.models.activity.weights import WEIGHT, weigh
from reelkin.models.config import ActivityConfig

_CLOCK_SAMPLE = 350_000
_SHARD_ROWS = 500_000
_ENOUGH_DATED = 20_000  # ratings that make data dated, however many others are not
_USUAL_WEIGHT = 0.1  # of a rating, to size the scales where there are no dates to tell
_USUAL_SPREAD, _FEW = 0.25, 100
_NO_SCALE = Scale(0.0, 0.0)


def fit_activity(ratings: Ratings, scale: Scale | None, executor: Executor, dated: bool | None = None) -> Activity:
    """`dated` overrides what the ratings suggest, so that a part of some data is treated as the whole is."""
    counting = _counting(ratings, _opinion_scale(ratings, scale), ActivityConfig())
    counting = counting if dated is None else replace(counting, dated=dated)
    counts, first_times = zip(*executor.map(_shard_counts, shards(ratings.offsets, 2), ratings, counting), strict=True)
    last_times = latest_times(ratings, np.empty(0))
    return Activity.of(counting, Counted(np.sum(counts, axis=0), np.min(first_times, axis=0), last_times))


def _opinion_spread(ratings: Ratings, scale: Scale) -> float:
    """Drawn toward the usual where opinions are few."""
    sample = ratings.opinion_sample(scale)
    squares = sample.var() * len(sample) if len(sample) else 0.0
    return max(float(np.sqrt((squares + _FEW * _USUAL_SPREAD**2) / (len(sample) + _FEW))), _USUAL_SPREAD / 2)


def _opinion_scale(ratings: Ratings, scale: Scale | None) -> Scale:
    """Counts, such as plays, crowd at the bottom of their range, and are not opinions."""
    stars = ratings.star_sample()
    if scale is None or not len(stars):
        return scale or _NO_SCALE
    are_counts = scale.lowest >= 0 and scale.highest > 1 and stars.mean() < scale.lowest + scale.span / 4
    return _NO_SCALE if are_counts or stars.min() == stars.max() else scale


def _counting(ratings: Ratings, opinion_scale: Scale, config: ActivityConfig) -> Counting:
    stride = 1 + len(ratings) // _CLOCK_SAMPLE
    positions = np.arange(0, 0 if ratings.times is None else len(ratings), stride)
    times = np.empty(0) if ratings.times is None else ratings.times[positions]
    weights = weigh(config, ratings, positions)[:, WEIGHT]
    clock = Clock.of(times, weights, config.site_batch, stride=stride, learn=True)
    telling = np.count_nonzero(~np.isnan(times) & ~np.isin(times, clock.imports)) * stride
    spread = clock.total > 0 and clock.instant(0.9 * clock.total) < clock.instant(0.1 * clock.total)
    dated = bool(spread and telling >= min(len(ratings) / 2, _ENOUGH_DATED))
    shares = np.array(config.trend_scales)
    total = clock.total if dated else _USUAL_WEIGHT * len(ratings)
    scales = np.maximum(total * shares, config.least_scale * np.sqrt(shares / shares[0]))
    return Counting(config, opinion_scale, _opinion_spread(ratings, opinion_scale), clock, scales, dated)


def _shard_counts(users: range, ratings: Ratings, counting: Counting) -> tuple[Sums, Times]:
    counts, first_times = np.zeros((ratings.movie_count, COLUMNS)), np.full(ratings.movie_count, np.inf)
    start, stop = ratings.offsets[users.start], ratings.offsets[users.stop]
    for first in range(start, stop, _SHARD_ROWS):
        last = min(first + _SHARD_ROWS, stop)
        counting.count(counts, 1.0, ratings, np.arange(first, last))
        times = -np.inf if ratings.times is None else np.fmax(ratings.times[first:last], -np.inf)
        np.minimum.at(first_times, ratings.movies[first:last], times)  # an undated rating is earlier than any
    return counts, first_times

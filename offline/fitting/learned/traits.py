"""What is known about each movie whoever asks: how popular it is, how well liked, and how it trends."""

from typing import NamedTuple

import numpy as np

from offline.executor import Executor, shards
from offline.holdout import time_quantile, time_quantiles
from reelkin.arrays import Floats, Offsets, Rows, Sums, Times, kernel
from reelkin.baseline import Baseline
from reelkin.history import Ratings
from reelkin.spaces.learned.signals import ACTIVE_SECONDS

# A rating's age is the share of all ratings that came after it, so one set of scales suits any site's pace.
_TREND_SCALES = (0.002, 0.008, 0.03, 0.12)
_RETURN_SCALES = (0.01, 0.05, 0.25)
_AGE_STEPS = 4_096
_SETTLED_SECONDS = 86_400
_VISIT_DECAY = 0.85
_FLOOR = 0.2  # of an even share; added before taking a log


class Traits(NamedTuple):
    table: Floats  # (movies, traits); the first is log popularity
    popularity: Floats  # what is popular now, as a share of watches
    priors: Floats  # see `Signals.priors`
    prominence: Floats  # the higher of a movie's shares of all watches and of recent ones


def is_dated(ratings: Ratings) -> bool:
    """Whether most ratings have a time, and the times differ enough to tell early from late."""
    if ratings.times is None or np.isnan(ratings.times[:: 1 + len(ratings) // 100_000]).mean() > 0.5:
        return False
    return time_quantile(ratings, 0.1) < time_quantile(ratings, 0.9)


def fit_traits(ratings: Ratings, baseline: Baseline | None, executor: Executor) -> Traits:
    """Trends are as of the last rating. One set counts every watch. The other counts how settled users open a visit,
    which differs from what newcomers rate as they fill in their past.
    """
    shares = _shares(ratings.watch_counts()[:, None].astype(np.float64))
    liking = np.zeros(ratings.movie_count) if baseline is None else baseline.movie_biases / baseline.span
    if not is_dated(ratings):
        table = np.column_stack([_logs(shares), liking]).astype(np.float32)
        return Traits(table, shares[:, 0], np.zeros((2, ratings.movie_count), np.float32), shares[:, 0])
    steps = np.linspace(0, 1, _AGE_STEPS + 1)
    fades = np.exp((steps[:, None] - 1) / np.array(_TREND_SCALES + _RETURN_SCALES))
    parts = executor.map(_shard_counts, shards(ratings.offsets), ratings, time_quantiles(ratings, steps)[1:], fades)
    trends = _shares(np.sum(list(parts), axis=0))
    recent, returns = trends[:, : len(_TREND_SCALES)].mean(axis=1), trends[:, len(_TREND_SCALES) :].mean(axis=1)
    recent_prior, return_prior = (np.sqrt(trend) / max(np.sqrt(trend).std(), 1e-9) for trend in (recent, returns))
    priors = np.array([recent_prior + return_prior, recent_prior], np.float32)
    table = np.column_stack([_logs(shares), liking, _logs(trends)]).astype(np.float32)
    return Traits(table, 0.99 * recent + 0.01 * shares[:, 0], priors, np.maximum(shares[:, 0], recent))


def _shares(counts: Sums) -> Floats:
    shares: Floats = (counts / np.maximum(counts.sum(axis=0), 1e-9)).astype(np.float32)
    return shares


def _logs(shares: Floats) -> Floats:
    logs: Floats = np.log(shares * len(shares) + _FLOOR)
    return logs


def _shard_counts(users: range, ratings: Ratings, instants: Times, fades: Sums) -> Sums:
    shard = ratings.users_between(users.start, users.stop)
    assert shard.times is not None
    steps = np.searchsorted(instants, shard.times, side="right")
    return _decayed_counts(shard.offsets, shard.movies, shard.times, steps, fades, ratings.movie_count)


@kernel
def _decayed_counts(
    offsets: Offsets, movies: Rows, times: Times, steps: Offsets, fades: Sums, movie_count: int
) -> Sums:
    counts = np.zeros((movie_count, fades.shape[1]))
    for user in range(len(offsets) - 1):
        opening = 0.0
        for at in range(offsets[user], offsets[user + 1]):
            if np.isnan(times[at]):
                continue
            settled = not times[at] - times[offsets[user]] <= _SETTLED_SECONDS
            opening = 1.0 if settled and not times[at] - times[at - 1] < ACTIVE_SECONDS else opening * _VISIT_DECAY
            for scale in range(fades.shape[1]):
                counts[movies[at], scale] += fades[steps[at], scale] * (1 if scale < len(_TREND_SCALES) else opening)
    return counts

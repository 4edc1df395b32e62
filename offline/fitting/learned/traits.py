"""What is known about each movie whoever asks: how popular it is, how well liked, and how it trends."""

from typing import NamedTuple

import numpy as np

from offline.compute.executor import Executor, shards
from offline.fitting.holdout import time_quantile, time_quantiles
from reelkin.base.arrays import Floats, Offsets, Rows, Sums, Times
from reelkin.base.kernels import kernel
from reelkin.data.ratings import Ratings
from reelkin.models.biases import Baseline
from reelkin.models.ranker.signals import ACTIVE_SECONDS

# A rating's age is the share of all ratings that came after it, so one set of scales suits any site's pace.
_TREND_SCALES = (0.002, 0.008, 0.03, 0.12)
_RETURN_SCALES = (0.01, 0.05, 0.25)
_AGE_STEPS = 4_096
_SETTLED_SECONDS = 86_400
_VISIT_DECAY = 0.85
_PRIOR_WEIGHT = 1.25
_LIGHT_USER = 2.0
_PSEUDO_USERS = 10
_FLOOR = 0.2  # of an even share; added before taking a log


class Traits(NamedTuple):
    table: Floats  # (movies, traits); the first is log popularity
    popularity: Floats  # what is popular now, as a share of watches
    priors: Floats  # see `Signals.priors`
    latest: float  # about the time of the last rating, a stray one from the future aside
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
    shares = (ratings.watch_counts() / max(len(ratings), 1)).astype(np.float32)
    liking = np.zeros(ratings.movie_count) if baseline is None else baseline.movie_biases / baseline.span
    if not is_dated(ratings):
        table = np.column_stack([_logs(shares), liking]).astype(np.float32)
        return Traits(table, shares, np.zeros((2, ratings.movie_count), np.float32), 0.0, shares)
    steps = np.linspace(0, 1, _AGE_STEPS + 1)
    fades = np.exp((steps[:, None] - 1) / np.array(_TREND_SCALES + _RETURN_SCALES))
    instants = time_quantiles(ratings, steps)[1:]
    counts = np.sum(list(executor.map(_shard_counts, shards(ratings.offsets), ratings, instants, fades)), axis=0)
    trends = _shrunk(counts[:, : len(_TREND_SCALES)], shares)
    openings = _shrunk(counts[:, len(_TREND_SCALES) :], recent := trends.mean(axis=1))
    returns = openings.mean(axis=1)
    recent_prior, return_prior = (_PRIOR_WEIGHT * (np.sqrt(trend * len(trend)) - 1) for trend in (recent, returns))
    priors = np.array([recent_prior + return_prior, recent_prior], np.float32)
    table = np.column_stack([*map(_logs, (shares, recent, returns, trends, openings)), liking]).astype(np.float32)
    return Traits(table, recent, priors, float(instants[-2]), np.maximum(shares, recent))


def _shrunk(counts: Sums, fallback: Floats) -> Floats:
    """Shares of each column, shortest scale first. One that rests on few users leans on the next longer scale."""
    shares = np.empty(counts.shape, np.float32)
    for scale in reversed(range(counts.shape[1])):
        shares[:, scale] = (counts[:, scale] + _PSEUDO_USERS * fallback) / (counts[:, scale].sum() + _PSEUDO_USERS)
        fallback = shares[:, scale]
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
    """At each scale, a user's faded watches are divided by their sum + 2, so that no one user makes a trend."""
    counts, masses = np.zeros((movie_count, fades.shape[1])), np.empty(fades.shape[1])
    for user in range(len(offsets) - 1):
        start, opening = offsets[user], 0.0
        faded = np.zeros((offsets[user + 1] - start, len(masses)))
        masses[:] = _LIGHT_USER
        for at in range(start, offsets[user + 1]):
            if np.isnan(times[at]):
                continue
            settled = not times[at] - times[start] <= _SETTLED_SECONDS
            opening = 1.0 if settled and not times[at] - times[at - 1] < ACTIVE_SECONDS else opening * _VISIT_DECAY
            for scale in range(len(masses)):
                faded[at - start, scale] = fades[steps[at], scale] * (1 if scale < len(_TREND_SCALES) else opening)
                masses[scale] += faded[at - start, scale]
        for at in range(len(faded)):
            for scale in range(len(masses)):
                counts[movies[start + at], scale] += faded[at, scale] / masses[scale]
    return counts

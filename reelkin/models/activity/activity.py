"""The activity as of a build, and as it is after any changes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows, SparseRows, Sums, Times
from reelkin.base.handle import Handle, handle
from reelkin.base.selection import highest
from reelkin.base.tags import stored
from reelkin.data.changes import RatingChanges
from reelkin.data.ratings import Ratings
from reelkin.models.activity.clock import Clock
from reelkin.models.activity.counts import COLUMNS, OPINIONS, WATCHERS, add_counts, fades
from reelkin.models.activity.follows import NO_FOLLOWS, follows_of
from reelkin.models.activity.tally import Tally
from reelkin.models.activity.trends import LIKING, Trends, mean_opinions, trends_of
from reelkin.models.activity.weights import PEOPLE, WEIGHT, pasts, weigh

_CLOCK_SAMPLE = 100_000
_RISING = 256  # trending movies kept in order
_UNWATCHED = -1e6  # the prior of a movie that nobody has watched
_LIKING_SLOPE, _LIKING_SLACK = 20.0, 0.02  # for a newcomer, a movie this far below the mean opinion counts half
_OPINION_SPREAD = 0.4  # over the root of their number, what is taken off a mean opinion to be sure of it


@stored("counted")
class Counted(NamedTuple):
    counts: Sums  # (movies, counts.COLUMNS)
    first_times: Times  # by movie row, at the build; inf: never watched, -inf: at an unknown time
    latest: float  # the time of the newest rating; NaN if none is dated


@stored("live_signals")
class LiveSignals(NamedTuple):
    """What the ranker reads."""

    features: Floats  # (movies, trends.FEATURES)
    priors: Floats  # (2, movies): what the first pass adds for a viewer who returns, and during a visit
    rising: Rows  # (2, n): the movies with the highest of each
    surge: Floats
    follow_offsets: Offsets
    follow_movies: Rows
    follow_weights: Floats
    drift: float  # the log of the activity since the build, in units of the shortest scale
    latest: float


@stored("activity")
@dataclass(frozen=True)
class Activity:
    """Arrays are by movie row."""

    tally: Tally
    built: Counted
    built_recent: Floats  # the share of recent watches at the build
    signals: LiveSignals
    mean_opinion: float  # from 0 to 1
    watched: Rows  # the movies that have a watcher
    popular: Floats  # watchers
    trending: Floats  # the share of recent watches, held back where people disliked the movie: a newcomer's list
    top_rated: Floats  # a low estimate of the mean opinion

    @classmethod
    def of(cls, tally: Tally, built: Counted) -> Self:
        return cls._from_counts(tally, built, None, built, NO_FOLLOWS, 0.0)

    @property
    def latest(self) -> float:
        return self.signals.latest

    @cached_property
    def handle(self) -> Handle[LiveSignals]:
        return handle(self.signals)

    def built_opinions(self) -> Floats:
        """Each movie's mean opinion of all time, as of the build."""
        return mean_opinions(self.built.counts, self.tally.config.opinion_damping)[1]

    def with_changes(self, ratings: Ratings, changes: RatingChanges, movie_count: int) -> Self:
        """`ratings` are those of the build. The result does not depend on any earlier call."""
        tally, built = self.tally, self.built
        counts = np.zeros((movie_count, COLUMNS))
        counts[: len(built.counts)] = built.counts
        tally.count(counts, -1.0, ratings, changes.dropped)

        users, live = changes.by_user(movie_count)
        assert live.times is not None
        weights = weigh(tally.config, live, np.arange(len(live)), pasts(ratings, changes.dropped, users))
        stride, ages = 1 + len(live) // _CLOCK_SAMPLE, tally.clock.age(live.times)
        after = ages < tally.scales[0] / 10  # old history that is sent late ages nothing
        since = Clock.of(live.times[::stride], weights[::stride, WEIGHT], tally.clock.import_size, stride=stride)
        ages += since.age(live.times)
        elapsed = float(weights[:, WEIGHT].sum(dtype=np.float64, where=after & ~np.isnan(ages)))
        counts *= fades(tally.scales, elapsed)
        add_counts(counts, 1.0, tally.scales, *tally.opinion_scale, live.movies, live.stars, live.kinds, weights, ages)

        now = built._replace(counts=counts, latest=float(np.fmax.reduce(live.times, initial=built.latest)))
        follows = follows_of(live, weights[:, PEOPLE], ages, tally.config.follow_decay)
        return self._from_counts(tally, built, self.built_recent, now, follows, elapsed)

    @classmethod
    def _from_counts(
        cls,
        tally: Tally,
        built: Counted,
        built_recent: Floats | None,
        now: Counted,
        follows: SparseRows,
        elapsed: float,
    ) -> Self:
        rated = max(int(np.count_nonzero(built.counts[:, WATCHERS])), 1)
        trends = trends_of(now.counts, tally.scales, tally.config, rated, built_recent)
        watchers, opinions = (np.maximum(now.counts[:, column], 0, dtype="f4") for column in (WATCHERS, OPINIONS))
        priors = _priors(tally, trends, watchers, rated)
        # With no dates to learn from, only what people are flocking to joins a viewer's own candidates.
        appeal = np.where(priors > 0, priors, -np.inf)
        rising = [highest(row, _RISING) for row in appeal]
        signals = LiveSignals(
            trends.features,
            priors,
            np.array([np.pad(rows, (0, _RISING - len(rows)), constant_values=-1) for rows in rising]),
            trends.surge,
            follows.offsets,
            follows.columns,
            follows.values,
            float(np.log1p(elapsed / tally.scales[0])),
            now.latest,
        )
        liking = trends.features[:, LIKING]
        trending = trends.recent / (1 + np.exp(-_LIKING_SLOPE * (liking + _LIKING_SLACK)))
        top_rated = np.maximum(trends.mean_opinion + liking - _OPINION_SPREAD / np.sqrt(opinions + 1), 0) * (
            opinions > 0
        )
        watched = np.flatnonzero(watchers).astype(np.int32)
        recent = trends.recent if built_recent is None else built_recent
        return cls(tally, built, recent, signals, trends.mean_opinion, watched, watchers, trending, top_rated)


def _priors(tally: Tally, trends: Trends, watchers: Floats, rated: int) -> Floats:
    """The root of a movie's share, less that of an even one. Undated votes already hold popularity, so there it is
    only what a trend adds to that.
    """
    usual = 1 if tally.dated else np.sqrt(watchers * (rated / max(watchers.sum(), 1))) + 0.5
    recent, returning = (np.sqrt(shares * rated) - usual for shares in (trends.recent, trends.returning))
    priors = np.array([recent + returning, recent], np.float32) * np.float32(tally.config.prior_weight)
    priors = priors if tally.dated else np.maximum(priors, 0)
    priors[:, watchers == 0] = _UNWATCHED
    return priors

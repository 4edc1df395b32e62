"""The activity as of a build, and as it is after any changes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows, SparseRows, Sums, Times, resized
from reelkin.base.selection import highest
from reelkin.base.tags import stored
from reelkin.data.ratings import Ratings
from reelkin.models.activity.arrivals import Arrivals
from reelkin.models.activity.clock import Clock
from reelkin.models.activity.counting import Counting
from reelkin.models.activity.counts import COLUMNS, OPINIONS, WATCHERS, add_counts, fades
from reelkin.models.activity.follows import NO_FOLLOWS, follows_of
from reelkin.models.activity.trends import LIKING, Trends, mean_opinions, trends_of
from reelkin.models.activity.weights import PEOPLE, WEIGHT
from reelkin.models.liking import anyones_chances

_CLOCK_SAMPLE = 100_000
_RISING = 256  # trending movies kept in order
_FLOCKING = 3.0  # a prior
_BEYOND_CHANCE = 1.5  # three standard deviations, for the root of a count
_SEVERAL = 10  # users
_OBSCURE = 0.4  # the share of all watches that the little known movies have together
_HALF_FRESH, _HALF_OBSCURE = 10.0, 2.0  # watchers
_OPINION_SPREAD = 0.4  # over the root of their number, what is taken off a mean opinion to be sure of it


@stored("counted")
class Counted(NamedTuple):
    counts: Sums  # (movies, counts.COLUMNS)
    first_times: Times  # by movie row, at the build; inf: never watched, -inf: at an unknown time
    last_times: Times  # of the newest ratings of the users who rated last: see `latest_times`


@stored("activity")
@dataclass(frozen=True)
class Activity:
    """Arrays are by movie row."""

    counting: Counting
    built: Counted
    built_opinions: Floats  # the mean opinion of all time, at the build
    features: Floats  # (movies, trends.FEATURES)
    priors: Floats  # (2, movies): what trends add to a standardized score, for a viewer who returns and during a visit
    rising: tuple[Rows, Rows]  # the movies with the highest of each
    follows: SparseRows
    latest: float  # the site's present: the last time at which several users had yet to rate; NaN if none is dated
    mean_opinion: float  # from 0 to 1
    popular: Floats  # watchers
    recent: Floats  # the share of recent watches
    trending: Floats  # that times the chance of liking it: a newcomer's list
    counted: Floats  # the share of recent watches by a plain counter, which validation compares with
    top_rated: Floats  # a low estimate of the mean opinion
    fame: Floats  # watchers, or as many as its share of recent watches would give, if that is more
    gems: Mask  # better liked than most, little known, and not just because they are new to the site

    @classmethod
    def of(cls, counting: Counting, built: Counted) -> Self:
        return cls._from_counts(counting, built, built, NO_FOLLOWS)

    @cached_property
    def freshness(self) -> Floats:
        """From 1 for a movie that nobody has watched, toward 0 once its ratings speak for it.

        Like the next, it has one more entry for any later row.
        """
        return np.asarray(1 / (1 + (np.append(self.popular, 0) / _HALF_FRESH) ** 2), np.float32)

    @cached_property
    def obscurity(self) -> Floats:
        """From 1 for a movie that nobody knows, toward 0 for a hit."""
        return np.asarray(1 / (1 + np.append(self.fame, 0) / _HALF_OBSCURE), np.float32)

    def with_arrivals(self, ratings: Ratings, arrivals: Arrivals) -> Self:
        """`ratings` are those of the build. The result does not depend on any earlier call."""
        counting, built, (dropped, _, live, weights) = self.counting, self.built, arrivals
        counts = np.zeros((live.movie_count, COLUMNS))
        counts[: len(built.counts)] = built.counts
        counting.count(counts, -1.0, ratings, dropped)

        assert live.times is not None
        stride, ages = 1 + len(live) // _CLOCK_SAMPLE, counting.clock.age(live.times)
        after = ages < counting.scales[0] / 10  # old history that is sent late ages nothing
        ticks = _without_busiest(live, weights[:, WEIGHT])
        ages += Clock.of(live.times[::stride], ticks[::stride], counting.clock.import_size, stride=stride).age(
            live.times
        )
        elapsed = float(ticks.sum(dtype=np.float64, where=after & ~np.isnan(ages)))
        counts *= fades(counting.scales, elapsed)
        lowest, highest = counting.opinion_scale
        add_counts(counts, 1.0, counting.scales, lowest, highest, live.movies, live.stars, live.kinds, weights, ages)

        now = built._replace(counts=counts, last_times=latest_times(live, built.last_times))
        follows = follows_of(live, weights[:, PEOPLE], ages, counting.config.follow_decay)
        return self._from_counts(counting, built, now, follows)

    @classmethod
    def _from_counts(cls, counting: Counting, built: Counted, now: Counted, follows: SparseRows) -> Self:
        rated = max(int(np.count_nonzero(built.counts[:, WATCHERS])), 1)
        firsts = resized(built.first_times, len(now.counts), np.inf)
        is_new = firsts > counting.clock.instant(counting.scales[-1]) if counting.dated else firsts == np.inf
        trends = trends_of(now.counts, counting.scales, counting.config, rated, is_new)
        watchers, opinions = (np.maximum(now.counts[:, column], 0, dtype="f4") for column in (WATCHERS, OPINIONS))
        (priors, rising), liking = _priors(counting, trends, rated), trends.features[:, LIKING].copy()
        sure_opinions = trends.mean_opinion + liking - _OPINION_SPREAD / np.sqrt(opinions + 1)
        fame = np.maximum(watchers, trends.recent * watchers.sum())
        return cls(
            counting,
            built,
            built_opinions=mean_opinions(built.counts, counting.config.opinion_damping)[1],
            features=trends.features,
            priors=priors,
            rising=rising,
            follows=follows,
            latest=float(now.last_times[0]) if len(now.last_times) else np.nan,
            mean_opinion=trends.mean_opinion,
            popular=watchers,
            recent=trends.recent,
            trending=trends.recent * anyones_chances(liking, counting.opinion_spread),
            counted=trends.counted,
            top_rated=np.maximum(sure_opinions, 0) * (opinions > 0),
            fame=fame,
            gems=_little_known(fame) & (liking >= -1e-6) & ~(is_new & counting.dated),
        )


def latest_times(ratings: Ratings, earlier: Times) -> Times:
    """Ascending: the last few of `earlier` and of each user's newest rating. A few accounts can't move the first."""
    if ratings.times is not None:
        earlier = np.append(earlier, ratings.times[ratings.offsets[1:][np.diff(ratings.offsets) > 0] - 1])
    return np.sort(earlier[~np.isnan(earlier)])[-_SEVERAL:]


def _little_known(fame: Floats) -> Mask:
    ordered = np.sort(fame)
    known = ordered.take(ordered.cumsum().searchsorted(_OBSCURE * ordered.sum(), "right"), mode="clip")
    little_known: Mask = (fame > 0) & (fame < known)
    return little_known


def _without_busiest(live: Ratings, weights: Floats) -> Floats:
    """What moves the clock. The account that would move it most does not, so none can by itself."""
    ticks = weights.copy()
    if len(live):
        busiest = np.add.reduceat(ticks, live.offsets[:-1]).argmax()
        ticks[live.offsets[busiest] : live.offsets[busiest + 1]] = 0
    return ticks


def _priors(counting: Counting, trends: Trends, rated: int) -> tuple[Floats, tuple[Rows, Rows]]:
    """The root of a movie's share, less the usual one. Also returns the movies that lead by each kind of prior.

    Undated votes already hold popularity, so there a prior is only what a trend adds to that. And with no dates to
    learn from, only what people are clearly flocking to joins a viewer's own candidates.
    """
    popular = trends.popular
    usual = 1 if counting.dated else np.sqrt(popular * rated) + 0.5
    recent, returning = (np.sqrt(shares * rated) - usual for shares in (trends.recent, trends.returning))
    priors = np.array([recent + returning, recent], np.float32) * np.float32(counting.config.prior_weight)
    leads = priors > 0
    if not counting.dated:
        surprise = np.sqrt(trends.people) - np.sqrt(popular * trends.people.sum(axis=1, keepdims=True))
        priors, leads = np.maximum(priors, 0), (priors > _FLOCKING) & (surprise.max(axis=0) > _BEYOND_CHANCE)
    first, second = (highest(row, _RISING) for row in np.where(leads, priors, -np.inf))
    return priors, (first, second)

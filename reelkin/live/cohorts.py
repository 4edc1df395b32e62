"""An experiment's watches. They are read from the histories, so it does not matter by which route one arrived."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from reelkin.data.events import DAY, HALF, Kind
from reelkin.data.facts import FACTS, Facts
from reelkin.live.model import LiveModel
from reelkin.live.sink import Enrollment
from reelkin.measuring.experiments import BEFORE, MOST_A_DAY, Cohort
from reelkin.measuring.sequential import Numbers


def watched_before(live: LiveModel, user: str, now: float) -> int:
    """Taken at enrollment, since a rewatch would later move a watch out of those weeks."""
    times = _watch_times(live.facts(user))
    days = np.bincount(((now - times[(times <= now) & (times > now - BEFORE)]) // DAY).astype(np.intp))
    return int(np.minimum(days, MOST_A_DAY).sum())


def cohort_of(live: LiveModel, batches: Iterable[Sequence[Enrollment]], now: float) -> Cohort:
    """A movie or an episode counts once, at its latest play or opinion."""
    parts = [_cohort_of(live, batch, now) for batch in batches] or [_cohort_of(live, [], now)]
    starts = accumulate((len(part.variants) for part in parts), initial=0)
    parts = [part._replace(watchers=part.watchers + start) for part, start in zip(parts, starts, strict=False)]
    return Cohort(*map(np.concatenate, zip(*parts, strict=True)))


def _cohort_of(live: LiveModel, enrollments: Sequence[Enrollment], now: float) -> Cohort:
    variants = np.array([one.variant for one in enrollments], np.intp)
    enrolled = np.minimum([one.time for one in enrollments], now)  # another replica's clock may be ahead
    facts = [live.facts(one.user) for one in enrollments]
    watchers = np.repeat(np.arange(len(facts)), list(map(len, facts)) or 0)
    times = _watch_times(np.frombuffer(b"".join([own.view(np.uint8).data for own in facts]), FACTS))
    kept = times >= enrolled[watchers]
    watchers, times = watchers[kept], np.minimum(times[kept], now)
    counted = _within_the_cap(watchers, times)
    before = np.array([one.watched for one in enrollments], np.float64)
    return Cohort(variants, enrolled, before, watchers[counted], times[counted])


def _watch_times(facts: Facts) -> Numbers:
    """NaN for what is not a watch, and for one with no date."""
    opinion = np.where(facts["kind"] < Kind.SAVED, facts["time"], np.nan)
    return np.fmax(opinion, np.where(facts["furthest"] >= HALF, facts["played_at"], np.nan))


def _within_the_cap(watchers: NDArray[np.intp], times: Numbers) -> NDArray[np.intp]:
    """The places of each user's first watches of each day."""
    order = np.lexsort((times, watchers))
    user_days = (watchers << 32 | (times // DAY).astype(np.intp))[order]
    return order.compress(np.arange(len(order)) - user_days.searchsorted(user_days) < MOST_A_DAY)

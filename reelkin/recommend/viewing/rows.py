"""The rows `continue`, `saved`, `again` and `upcoming`. Each may be None where it would be empty."""

from collections.abc import Callable

import numpy as np

from reelkin.base.arrays import Mask, Rows
from reelkin.catalog.filters import Scope
from reelkin.catalog.movie import RELEASE_DATE
from reelkin.data.events import BEGUN, DAY, UNDATED, Kind
from reelkin.data.scale import opinions
from reelkin.models.liking import MIDDLE
from reelkin.recommend.explain import Reason
from reelkin.recommend.lists import Lists
from reelkin.recommend.options import ListOptions, Result
from reelkin.recommend.picks import Picks, by_scores, without
from reelkin.recommend.viewing.resuming import resume_points, to_continue

_LOVED = 0.85  # of the scale: a like, 4.5 stars of 5, or 9 of 10
_LATELY = 30 * DAY
_YEAR = 365 * DAY


def continued(lists: Lists, options: ListOptions) -> Result | None:
    """It holds episodes, for which `within`, `min_rating` and predictions go by the show."""
    if not len(rows := to_continue(lists.catalog, lists.facts, options.filters, lists.viewer.now)):
        return None
    titles, test = lists.catalog.shows.titles(rows), lists.rules(options).test()
    kept = np.ones(len(rows), np.bool_) if options.within is None else options.within.take(titles, mode="clip")
    places = np.flatnonzero(kept if test is None else kept & test(titles))[: options.offset + options.n]
    scores = np.reciprocal(np.arange(1, len(places) + 1, dtype=np.float32))
    result = lists.known_result(Picks.of(titles[places], scores, "continue"), options, None)
    rows = rows[places[options.offset :]]
    return result._replace(movies=rows, progress=resume_points(lists.facts, rows))


def saved(lists: Lists, options: ListOptions) -> Result | None:
    """The watchlist, in the viewer's own order. A saved episode stands for its show."""
    if not len(rows := lists.facts["movie"][lists.facts["saved"]]):
        return None
    return lists.among(_among(lists, lists.catalog.shows.titles(rows), options))


def again(lists: Lists, options: ListOptions) -> Result | None:
    """What was rewatched or loved, and not seen lately. Both count for more than one, and so does a longer absence."""
    facts, now = lists.facts, lists.viewer.now
    titles, of_fact = np.unique(lists.catalog.shows.titles(facts["movie"]), return_inverse=True)
    given, seen_at = np.full(len(titles), np.nan), np.full(len(titles), UNDATED)
    is_own, scale = titles[of_fact] == facts["movie"], lists.model.activity.counting.opinion_scale
    given[of_fact[is_own]] = opinions(facts["stars"][is_own], facts["kind"][is_own], *scale)
    np.fmax.at(seen_at, of_fact, np.where(np.isnan(facts["progress"]), facts["time"], facts["played_at"]))
    rewatched = np.bincount(of_fact, facts["rewatched"] & (facts["progress"] >= BEGUN), len(titles)) > 0
    chosen = ((given >= _LOVED) | (rewatched & ~(given < MIDDLE))) & (seen_at < now - _LATELY)
    if not chosen.any():
        return None
    scores = np.zeros(len(lists.catalog), np.float32)
    scores[titles] = np.nan_to_num(given, nan=_LOVED) + rewatched + 0.1 * np.tanh((now - seen_at) / _YEAR)
    order = lists.rules(options).apply(by_scores(scores, "again"))
    allowed = lists.allowed(_among(lists, titles[chosen], options))
    return lists.known_result(order(options.offset + options.n, allowed), options, None)


def upcoming(lists: Lists, options: ListOptions) -> Result | None:
    """Unreleased movies, saved or not. Someone whose taste is not known gets the soonest first."""
    history, filters = lists.viewer.history, options.filters._replace(scope=Scope.UPCOMING)
    options = options._replace(filters=filters, include_seen=True)
    allowed = without(history.movies[history.kinds < Kind.SAVED], lists.allowed(options))
    if not allowed.any():
        return None
    if lists.is_personal:
        return lists.among(options._replace(within=allowed))
    waits = np.fmax(lists.catalog.numbers(RELEASE_DATE) - lists.viewer.now, 0) / _YEAR
    order = lists.rules(options).apply(by_scores((1 / (1 + waits)).astype(np.float32), "upcoming"))
    return lists.known_result(order(options.offset + options.n, allowed), options, Reason.NEW)


def _among(lists: Lists, rows: Rows, options: ListOptions) -> ListOptions:
    """For a list of these alone, seen or not."""
    within: Mask = np.zeros(len(lists.catalog), np.bool_)
    within[rows] = True
    within = within if options.within is None else within[: len(options.within)] & options.within
    return options._replace(within=within, include_seen=True)


VIEWING_ROWS: dict[str, tuple[str, Callable[[Lists, ListOptions], Result | None]]] = {
    "continue": ("Continue watching", continued),
    "saved": ("Your watchlist", saved),
    "again": ("Watch again", again),
    "upcoming": ("Coming soon", upcoming),
}

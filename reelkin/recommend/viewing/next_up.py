"""What to offer when playback ends."""

import numpy as np

from reelkin.base.arrays import NO_ROWS, Floats, Mask, Rows
from reelkin.catalog.movie import RELEASE_DATE
from reelkin.data.events import Kind
from reelkin.recommend.explain import Reason
from reelkin.recommend.lists import Lists
from reelkin.recommend.options import ListOptions, Result
from reelkin.recommend.picks import Order, Picks, without
from reelkin.recommend.rules.factors import multiplied
from reelkin.recommend.rules.series import series_of
from reelkin.recommend.similar import has_likeness, similar_order
from reelkin.recommend.viewing.resuming import resume_points, to_continue

_ALIKE = 50  # like movies among which the viewer's taste chooses
_HALVING_RANK = 10  # in the viewer's own order of those, at which a movie's likeness counts half


def next_up(lists: Lists, movie: int, options: ListOptions) -> Result:
    """The next episode, or else the next unseen part of the series. Then like movies that suit the viewer."""
    title = lists.catalog.shows.title(movie)
    own = np.array([title], np.int32)
    allowed = without(own, lists.allowed(options))
    if not len(first := _next_episode(lists, movie, options)):
        first = _next_part(lists, title, options)
    order = lists.rules(options).apply(_suited(lists, title, options), in_order=True)
    rest = order(options.offset + options.n, without(first, allowed))
    lead = Picks.of(first, np.full(len(first), rest.scores.max(initial=0) + 1, np.float32), "next")
    picks = Picks.join([lead, rest]).take(slice(options.offset + options.n))
    cause = title if options.explain and lists.may_name(own, options.filters).item() else None
    reason = cause if has_likeness(lists.model, title) else Reason.TRENDING
    result = lists.known_result(picks._replace(movies=lists.catalog.shows.titles(picks.movies)), options, reason)
    rows = picks.movies[options.offset :]
    return result._replace(movies=rows, progress=resume_points(lists.facts, rows))


def _next_episode(lists: Lists, movie: int, options: ListOptions) -> Rows:
    """Whether or not it was seen, as autoplay would. None while the one that follows is not out yet.

    A show itself is followed by the episode that the viewer would continue with, or else by its first.
    """
    catalog, facts, later = lists.catalog, lists.facts, lists.catalog.shows.after(movie)
    if len(episodes := catalog.shows.episodes(movie)):
        own = facts.compress(catalog.shows.titles(facts["movie"]) == movie)
        if (np.isin(own["movie"], [movie, *episodes]) & ~np.isnan(own["progress"])).any():
            return to_continue(catalog, own, options.filters, lists.viewer.now)
        later = episodes
    dismissed = facts["movie"][facts["dismissed"]]
    later = later[~np.isin([later, catalog.shows.titles(later)], dismissed).any(axis=0)]
    first = later[catalog.playable(later, options.filters)][:1]
    return first[~(catalog.numbers(RELEASE_DATE)[first] > lists.viewer.now)]


def _next_part(lists: Lists, movie: int, options: ListOptions) -> Rows:
    """One that was only saved or started is still unseen."""
    if (series := series_of(lists.catalog)) is None or not len(parts := series.after(movie)):
        return NO_ROWS
    allowed, test = lists.allowed(options._replace(include_seen=True)), lists.rules(options).test()
    if not options.include_seen:
        history = lists.viewer.history
        allowed = without(history.movies[history.kinds < Kind.SAVED], allowed)
    parts = parts[parts < len(allowed)]
    parts = parts[allowed[parts]]
    return (parts if test is None else parts[test(parts)])[:1]


def _suited(lists: Lists, movie: int, options: ListOptions) -> Order:
    """Ranks are used, since the scores of the spaces have no common scale."""
    alike, own = similar_order(lists.model, movie), lists.order_for(options)

    def suitability(movies: Rows) -> Floats:
        factors = np.zeros(len(lists.catalog), np.float32)
        for start in range(0, len(movies), _ALIKE):
            among: Mask = np.zeros(len(factors), np.bool_)
            among[movies[start : start + _ALIKE]] = True
            ranked = own(_ALIKE, among).movies
            factors[ranked] = 1 / (1 + np.arange(len(ranked)) / _HALVING_RANK)
        return factors[movies]

    return multiplied(alike, [suitability], _ALIKE) if lists.is_personal else alike

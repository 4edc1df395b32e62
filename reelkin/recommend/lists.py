"""Where list options become a list. Routes, the rows of a home page and `export` all come through here.

A list function returns the first `offset + n` movies, of which the caller shows the last `n`. A list is the start of
any longer one with the same options, so pages join up.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Mask, Rows
from reelkin.base.selection import Ranked
from reelkin.catalog.filters import NO_FILTERS, Filters
from reelkin.catalog.live import LiveCatalog
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend.explain import Explanation, Reason, explain
from reelkin.recommend.predict import predict
from reelkin.recommend.rank import is_personal, recommend
from reelkin.recommend.series import series_of
from reelkin.recommend.similar import similar_movies

Ranking = Callable[[int, Mask | None, float], Ranked]  # from a count, the allowed movies and a diversity
Recommender = Callable[[Model, Viewer, int, Mask | None, float], Ranked]  # as `recommend`
Test = Callable[[Rows], Mask]  # which of these movies are good enough; too costly to ask of every movie, as a rule

_TESTED_FIRST, _TESTED_AT_ONCE = 100, 8_192


class ListOptions(NamedTuple):
    n: int = 10
    offset: int = 0
    filters: Filters = NO_FILTERS  # already checked against the catalog
    diversity: float = 0
    min_rating: float | None = None  # the lowest predicted rating to list
    within: Mask | None = None  # a part of what the catalog shows, to which the filters then apply


def personal_list(
    model: Model, catalog: LiveCatalog, viewer: Viewer, options: ListOptions, rank: Recommender = recommend
) -> Ranked:
    """What the viewer is most likely to watch and like."""
    allowed, test = allowed_by(options, catalog), rated_at_least(options.min_rating, model, viewer)
    ranked = best(partial(rank, model, viewer), catalog, options, allowed, test)
    if series_of(catalog) is None or not is_personal(model, viewer):
        return ranked
    return in_series_order(ranked, catalog, viewer.history.movies, allowed, test)


def similar_list(model: Model, catalog: LiveCatalog, movie: int, viewer: Viewer, options: ListOptions) -> Ranked:
    """The movies most like `movie`, without those in the viewer's history."""
    allowed = without(viewer.history.movies, allowed_by(options, catalog), catalog)
    test = rated_at_least(options.min_rating, model, viewer)
    return best(partial(similar_movies, model, movie), catalog, options, allowed, test)


def explain_personal(
    model: Model,
    catalog: LiveCatalog,
    viewer: Viewer,
    options: ListOptions,
    ranked: Ranked,
    rank: Recommender = recommend,
) -> list[Explanation]:
    """For the page that `personal_list` gave with these arguments."""
    allowed = allowed_by(options, catalog)

    def rerank(other: Viewer, barred: Rows, count: int) -> Ranked:
        same = options._replace(n=count, offset=0, filters=NO_FILTERS, within=without(barred, allowed, catalog))
        return personal_list(model, catalog, other, same, rank)

    return explain(model, viewer, ranked, options.offset, rerank)


def explain_as(
    reason: Reason | int, model: Model, viewer: Viewer, options: ListOptions, ranked: Ranked
) -> list[Explanation]:
    """For a page whose reason is known: a chart's, or the row of the movie that all of it is like."""
    explanations = explain(model, viewer, ranked, options.offset, lambda *_: ranked)
    if isinstance(reason, Reason):
        return [explanation._replace(reason=reason) for explanation in explanations]
    return [
        explanation._replace(reason=Reason.HISTORY, because=[(reason, score)]) if score > 0 else explanation
        for explanation, score in zip(explanations, ranked.scores[options.offset :].tolist(), strict=True)
    ]


def best(rank: Ranking, catalog: LiveCatalog, options: ListOptions, allowed: Mask | None, test: Test | None) -> Ranked:
    """The top of a ranking, of the movies that are allowed and pass the test.

    The head of the ranking is tested first. Only if too few of those pass are all the others tested, and ranked after.
    """
    count = options.offset + options.n
    if test is None:
        return rank(count, allowed, options.diversity)
    head = rank(_TESTED_FIRST, allowed, options.diversity)
    passed = np.flatnonzero(test(head.movies))[:count]
    movies, scores = head.movies[passed], head.scores[passed]
    if len(passed) == count or len(head.movies) < _TESTED_FIRST:
        return Ranked(movies, scores)
    others = without(head.movies, allowed, catalog)
    rows = np.flatnonzero(others).astype(np.int32)
    for some in np.array_split(rows, 1 + len(rows) // _TESTED_AT_ONCE):
        others[some] = test(some)
    tail = rank(count - len(passed), others, options.diversity)
    return Ranked(np.append(movies, tail.movies), np.append(scores, np.minimum(tail.scores, head.scores.min())))


def in_series_order(
    ranked: Ranked, catalog: LiveCatalog, seen: Rows, allowed: Mask | None, test: Test | None
) -> Ranked:
    """With no movie ahead of an earlier one of its series that is unseen, allowed and passes the test."""
    if (series := series_of(catalog)) is None:
        return ranked
    unseen = without(seen, allowed, catalog)

    def eligible(parts: list[int]) -> list[int]:
        parts = [row for row in parts if row < len(unseen) and unseen.item(row)]
        return parts if test is None else list(np.compress(test(np.array(parts, np.int32)), parts).tolist())

    return series.in_order(ranked, eligible)


def rated_at_least(lowest: float | None, model: Model, viewer: Viewer) -> Test | None:
    return None if lowest is None else lambda movies: predict(model, viewer, movies).ratings >= np.float32(lowest)


def allowed_by(options: ListOptions, catalog: LiveCatalog) -> Mask | None:
    within = options.within
    if within is None:
        return catalog.allowed(options.filters)
    allowed = None if options.filters == NO_FILTERS else catalog.allowed(options.filters)
    return within if allowed is None else within & allowed[: len(within)]  # the catalog may have grown


def without(movies: Rows, allowed: Mask | None, catalog: LiveCatalog) -> Mask:
    """A new mask."""
    rest = np.ones(len(catalog), np.bool_) if allowed is None else allowed.copy()
    rest.put(movies, False)
    return rest

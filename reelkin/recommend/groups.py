"""Movie night: one list for several viewers.

Scores mean different things to different viewers: one with a long history may have a few very high ones, and a
newcomer none. So each member ranks the movies, and only ranks are compared. A movie's place goes by its worst rank plus
its mean rank. The first gives a lone member as much say as a majority, and the second settles the rest.
"""

from collections.abc import Sequence

import numpy as np

from reelkin.base.arrays import NO_ROWS, Floats, Mask, Rows
from reelkin.base.selection import Ranked, top
from reelkin.catalog.live import LiveCatalog
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend import lists
from reelkin.recommend.diversify import diversify, pool_depth
from reelkin.recommend.explain import Explanation, Reason
from reelkin.recommend.lists import ListOptions, Test
from reelkin.recommend.predict import predict
from reelkin.recommend.rank import MAX_DEPTH, is_personal, recommend

_OWN_PICKS = 50


def group_list(model: Model, catalog: LiveCatalog, members: Sequence[Viewer], options: ListOptions) -> Ranked:
    """Movies that no member has seen and none should dislike. A member whose taste is not known has no say."""
    seen = np.concatenate([member.history.movies for member in members])
    allowed = lists.without(seen, lists.allowed_by(options, catalog), catalog)
    voters = _voters(model, members)
    scores = _agreement([recommend(model, voter, MAX_DEPTH, allowed).movies for voter in voters], model, len(allowed))

    def rank(count: int, among: Mask | None, diversity: float) -> Ranked:
        return diversify(model, top(scores, pool_depth(count, diversity), NO_ROWS, among), count, diversity)

    test = _nobody_dislikes(model, voters, options.min_rating)
    return lists.in_series_order(lists.best(rank, catalog, options, allowed, test), catalog, NO_ROWS, allowed, test)


def explain_group(model: Model, members: Sequence[Viewer], options: ListOptions, ranked: Ranked) -> list[Explanation]:
    """The lowest of the members' predicted ratings, and all their neighbors. No member's history is named."""
    voters = _voters(model, members)
    reason = Reason.HISTORY if is_personal(model, voters[0]) else Reason.TRENDING
    explanations = []
    for own in zip(*(lists.explain_as(reason, model, voter, options, ranked) for voter in voters), strict=True):
        lowest = min((each.predicted_rating for each in own if each.predicted_rating is not None), default=None)
        explanations.append(Explanation(lowest, reason, [], sum(each.neighbors for each in own)))
    return explanations


def _voters(model: Model, members: Sequence[Viewer]) -> Sequence[Viewer]:
    return [member for member in members if is_personal(model, member)] or members[:1]


def _agreement(rankings: list[Rows], model: Model, size: int) -> Floats:
    """By movie row: 1 for everyone's first choice, falling to 0. What is trending breaks ties."""
    ranks = np.full((len(rankings), size), 2 * MAX_DEPTH, np.float32)
    for own, movies in zip(ranks, rankings, strict=True):
        own[movies] = np.arange(1, len(movies) + 1)
    costs, trending = ranks.max(axis=0) + ranks.mean(axis=0), model.activity.trending[:size]
    costs[: len(trending)] -= 0.05 * trending / (trending.max() or 1)
    scores: Floats = np.minimum(2 / costs, 1)
    return scores


def _nobody_dislikes(model: Model, voters: Sequence[Viewer], min_rating: float | None) -> Test | None:
    """A predicted rating below the middle of the scale is a dislike. For someone who rates everything low, the bar
    comes down to the median of their own top picks.
    """
    scale, bars = model.data.scale, [min_rating] * len(voters)
    if scale is not None:
        for at, voter in enumerate(voters):
            own = predict(model, voter, recommend(model, voter, _OWN_PICKS).movies).ratings
            bar = min((scale.lowest + scale.highest) / 2, float(np.median(own)) if len(own) else np.inf)
            bars[at] = bar if min_rating is None else max(bar, min_rating)
    tests = [test for bar, voter in zip(bars, voters, strict=True) if (test := lists.rated_at_least(bar, model, voter))]

    def passes_all(movies: Rows) -> Mask:
        passed = np.ones(len(movies), np.bool_)
        for test in tests:
            passed[passed] = test(movies[passed])
        return passed

    return passes_all if tests else None

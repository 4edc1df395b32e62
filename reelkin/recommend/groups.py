"""Movie night: one list for several viewers.

Scores mean different things to different viewers: one with a long history may have a few very high ones, and a
newcomer none. So each member ranks the movies, and only ranks are compared. A movie's place goes by its worst rank plus
its mean rank. The first gives a lone member as much say as a majority, and the second settles the rest.
"""

from collections.abc import Sequence

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.catalog.live import LiveCatalog
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend.explain import Explanation, Reason
from reelkin.recommend.lists import Lists
from reelkin.recommend.options import MAX_DEPTH, ListOptions, Result
from reelkin.recommend.picks import Picks, by_scores, without
from reelkin.recommend.rules.ratings import Test, rated_at_least

_OWN_PICKS = 50


def group_list(model: Model, catalog: LiveCatalog, members: Sequence[Viewer], options: ListOptions) -> Result:
    """Movies that no member has seen and none should dislike. A member whose taste is not known has no say.

    What one of them passed over alone may still suit the group, so it does not sink.
    """
    everyone = [Lists(model, catalog, member._replace(passed_over=None)) for member in members]
    voters = [lists for lists in everyone if lists.is_personal] or everyone[:1]
    allowed = without(np.concatenate([lists.barred(options) for lists in everyone]), voters[0].allowed(options))
    scores = _agreement([voter.order_for(options)(MAX_DEPTH, allowed).movies for voter in voters], model, len(allowed))
    test = _nobody_dislikes(voters, options.min_rating)
    order = voters[0].rules(options).apply(by_scores(scores, "group"), test=test, in_order=True)
    picks = order(options.offset + options.n, allowed)
    return voters[0].result(picks, options, _explained(voters, picks, options) if options.explain else None)


def _explained(voters: Sequence[Lists], picks: Picks, options: ListOptions) -> list[Explanation]:
    """The lowest of the members' predicted ratings, and all their neighbors. No member's history is named."""
    page, explanations = picks.take(slice(options.offset, None)), []
    for own in zip(*(voter.explainer(options).known(page, None) for voter in voters), strict=True):
        lowest = min((each.predicted_rating for each in own if each.predicted_rating is not None), default=None)
        neighbors = sum(each.neighbors for each in own)
        reason = Reason.TRENDING if not voters[0].is_personal else Reason.NEIGHBORS if neighbors else None
        explanations.append(Explanation(lowest, neighbors, reason))
    return explanations


def _agreement(rankings: list[Rows], model: Model, size: int) -> Floats:
    """By movie row: 1 for everyone's first choice, falling to 0. What is trending breaks ties."""
    ranks = np.full((len(rankings), size), 2 * MAX_DEPTH, np.float32)
    for own, movies in zip(ranks, rankings, strict=True):
        own[movies] = np.arange(1, len(movies) + 1)
    costs, trending = ranks.max(axis=0) + ranks.mean(axis=0), model.activity.trending[:size]
    costs[: len(trending)] -= 0.05 * trending / (trending.max() or 1)
    scores: Floats = np.minimum(2 / costs, 1)
    return scores


def _nobody_dislikes(voters: Sequence[Lists], min_rating: float | None) -> Test | None:
    """A predicted rating below the middle of the scale is a dislike. For someone who rates everything low, the bar
    comes down to the median of their own top picks.
    """
    tests = []
    for voter in voters:
        model, bar = voter.model, min_rating
        if (scale := model.data.scale) is not None:
            own = voter.rater(voter.order(_OWN_PICKS, voter.allowed(ListOptions())).movies)
            bar = min((scale.lowest + scale.highest) / 2, float(np.median(own)) if len(own) else np.inf)
            bar = bar if min_rating is None else max(bar, min_rating)
        tests += [] if bar is None else [rated_at_least(bar, voter.rater)]

    def passes_all(movies: Rows) -> Mask:
        passed = np.ones(len(movies), np.bool_)
        for test in tests:
            passed[passed] = test(movies[passed])
        return passed

    return passes_all if tests else None

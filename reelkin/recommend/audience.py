"""The users whom one movie suits best. The index finds candidates, a rough sum sifts them, and the model ranks them."""

import numpy as np

from reelkin.base.arrays import Floats, Mask, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.selection import top
from reelkin.data.changes import RatingChanges
from reelkin.data.history import History
from reelkin.models.factors import FACTORS
from reelkin.models.model import Model
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.space import Viewer
from reelkin.recommend.lists import Lists
from reelkin.recommend.options import ListOptions
from reelkin.recommend.similar import has_likeness, similarities

_WIDENING, _FEWEST_FOUND = 10, 10_000  # what the index is asked for: times the users who are wanted, and at least
_ALIKE = 20  # movies that the index is asked with, beside the movie itself
_LIKENESS = 0.1  # what it counts in the rough sum, beside what was fitted
_OWN_PICKS = 50


def likely_users(
    model: Model, changes: RatingChanges, movie: int, savers: Rows, wanted: int, among: Rows | None = None
) -> Rows:
    """User rows, roughly the best first, led by the `savers`. Some have seen the movie, or have been erased.

    With `among`, just those. Else the index gives candidates, and all who have done anything since the build join them.
    """
    ratings, alike = model.data.ratings, similarities(model, movie)
    if not has_likeness(model, movie):
        return savers if among is None else np.intersect1d(savers, among)
    if (users := among) is None:
        holders = int(np.count_nonzero(ratings.movies == movie))
        found = _nearest(model, movie, alike, max(_WIDENING * wanted, _FEWEST_FOUND) + holders)
        users = np.unique(np.concatenate([found, savers, changes.users]))
    leads, starts, stops = _leads(model, movie, alike), *ratings.offsets.take([users, users + 1], mode="clip")
    firsts, lasts = changes.users.searchsorted([users, users + 1])
    sums = _sums(leads, ratings.movies, starts, stops) + _sums(leads, changes.movies, firsts, lasts)
    rough = sums / np.sqrt(np.maximum(stops - starts + lasts - firsts, 1))
    return users[np.lexsort((-rough, ~np.isin(users, savers)))]


def suitability(lists: Lists, movie: int) -> float:
    """The movie's score, over the mean score of the viewer's own top picks. 0 if nothing speaks for it.

    Scores alone would favor the same heavy viewers and generous raters for every movie. That does not hold of the
    score that a new movie gets from its details, which stays as it is until the movie has watchers.
    """
    if not lists.is_personal:
        return 0
    model, content, newness = lists.model, lists.model.content, 0.0
    if isinstance(model.space, LearnedSpace) and content is not None and content.exposures.take(movie, mode="clip"):
        newness = model.activity.freshness.take(movie, mode="clip").item()
    score, own = lists.scores(np.array([movie], np.int32)), lists.order(_OWN_PICKS, lists.allowed(ListOptions())).scores
    return float(score.sum() / (own.mean() if own.any() else 1) ** (1 - newness))


def _nearest(model: Model, movie: int, alike: Floats, count: int) -> Rows:
    """The neighbors of someone who has watched the movie and those most like it. On a small site, everyone."""
    if count >= len(model.data.users):
        return np.arange(len(model.data.users), dtype=np.int32)
    watched: Mask = model.activity.popular > 0
    watched[movie : movie + 1] = False
    fan = Viewer(History.of([*top(alike, _ALIKE, allowed=watched).movies.tolist(), movie]), np.nan)
    return model.space.with_neighbors(count).neighbors(fan).users


def _leads(model: Model, movie: int, alike: Floats) -> Floats:
    """By movie row: how much having watched it speaks for `movie`. Likeness counts only beyond the usual watch's."""
    space, content, watchers = model.space, model.content, model.activity.popular
    leads: Floats = np.square(_up_to_one(alike)) * np.float32(_LIKENESS)
    leads -= leads[: len(watchers)] @ watchers / watchers.sum()
    if isinstance(space, LearnedSpace):
        ease, column = space.ease, space.encoder.columns.take(movie, mode="clip")
        if column < len(ease.steps):
            leads[space.encoder.rows[: len(ease.steps)]] += _up_to_one(ease.table[:, column] * ease.steps)
    if content is not None and content.exposures.take(movie, mode="clip"):
        loadings = content.forecasts_of(np.array([movie], np.int32))[0, FACTORS:]
        leads[: len(content.projection)] += _up_to_one(content.projection @ loadings)
    return leads


def _up_to_one(values: Floats) -> Floats:
    scaled: Floats = values / (max(float(values.max()), 0) or 1)
    return scaled


@kernel
def _sums(leads: Floats, movies: Rows, starts: Offsets, stops: Offsets) -> Floats:
    sums = np.zeros(len(starts), np.float32)
    for at in range(len(starts)):
        for movie in movies[starts[at] : stops[at]]:
            sums[at] += leads[movie] if movie < len(leads) else 0
    return sums

"""From a viewer to a list of movies."""

from reelkin.base.arrays import Mask
from reelkin.base.selection import Ranked, top
from reelkin.models.model import Model
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.space import Viewer
from reelkin.recommend.cold import with_new_movies
from reelkin.recommend.diversify import diversify, pool_depth

MAX_DEPTH = 1_000  # the longest list that can be asked for


def recommend(model: Model, viewer: Viewer, count: int, allowed: Mask | None = None, diversity: float = 0) -> Ranked:
    """The best min(count, eligible) movies that are `allowed` and not in the history."""
    if diversity:
        return diversify(model, recommend(model, viewer, pool_depth(count, diversity), allowed), count, diversity)
    if not is_personal(model, viewer):
        return top(model.activity.trending, count, viewer.history.movies, allowed)
    ranked = model.space.rank(viewer, model.activity, count, allowed)
    return with_new_movies(model, viewer, ranked, count, allowed) if type(model.space) is LearnedSpace else ranked


def is_personal(model: Model, viewer: Viewer) -> bool:
    """If not, the viewer gets what is trending and liked."""
    return model.space.knows(viewer)

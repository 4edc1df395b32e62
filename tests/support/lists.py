"""Lists straight from a model, with no server."""

import numpy as np

from offline.evaluation.lists import all_shown
from reelkin.data.changes import RatingChanges
from reelkin.data.history import NO_HISTORY
from reelkin.models.space import Viewer
from reelkin.recommend.lists import Lists
from reelkin.recommend.options import ListOptions
from tests.support.tables import user_rows


def lists_of(model, viewer):
    """With a catalog that shows every row that the model knows."""
    catalog = all_shown(model)
    catalog.apply({f"live {row}": {} for row in range(len(catalog), model.movie_count)})
    return Lists(model, catalog, viewer)


def recommend(model, viewer, count, allowed=None, balanced=True, **options):
    lists = lists_of(model, viewer)
    options = ListOptions(count, within=allowed, **options)
    return lists.personal(options) if balanced else lists.order(count, lists.allowed(options))


def similar_movies(model, movie, count, allowed=None):
    return lists_of(model, Viewer(NO_HISTORY, 0.0)).similar(movie, ListOptions(count, within=allowed))


def explained(model, viewer, count):
    """The movies of a list, and their explanations."""
    result = recommend(model, viewer, count, explain=True)
    return result.movies, result.explanations


def changes_of(ratings, added, removed=()):
    """From (user row, movie row, stars, time) tuples, and (user row, movie row) pairs."""
    users, movies, stars, times = np.array(sorted(added, key=lambda row: (row[0], row[3])), float).reshape(-1, 4).T
    gone = {*removed, *((user, movie) for user, movie, *_ in added)}
    pairs = zip(user_rows(ratings), ratings.movies.tolist(), strict=True)
    dropped = np.array([at for at, pair in enumerate(pairs) if pair in gone], np.int64)
    columns = np.int32(users), np.int32(movies), np.float32(stars), times.copy(), np.zeros(len(users), np.uint8)
    return RatingChanges(dropped, *columns)


def with_live(model, added, removed=()):
    changes = changes_of(model.data.ratings, added, removed)
    return model.with_ratings(changes, max(len(model.data.movies), changes.movies.max(initial=0) + 1))

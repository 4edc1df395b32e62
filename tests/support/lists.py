"""Lists straight from a model, with no server."""

import numpy as np

from reelkin.data.changes import RatingChanges
from reelkin.recommend.explain import explain
from reelkin.recommend.rank import recommend
from tests.support.tables import user_rows


def explained(model, viewer, count):
    """The movies of a list, and their explanations."""

    def rerank(other, without, depth):
        return recommend(model, other, depth, np.isin(range(len(model.data.movies)), without, invert=True))

    ranked = recommend(model, viewer, count)
    return ranked.movies, explain(model, viewer, ranked, 0, rerank)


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

"""Lets movies that have few ratings or none into a personal list, by their details."""

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.kernels import kernel
from reelkin.base.selection import ALL, Ranked
from reelkin.models.activity.trends import LIKING
from reelkin.models.content.model import profile_of
from reelkin.models.factors import FACTORS
from reelkin.models.model import Model
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.space import Viewer

_SOFTNESS = 1e-2  # of the ceiling; keeps poor fits above 0 and in order
_HALF_FADED = 10.0  # watchers
_DISLIKE_SLOPE = 30.0


def with_new_movies(model: Model, viewer: Viewer, ranked: Ranked, count: int, allowed: Mask | None) -> Ranked:
    """`ranked` is the ranker's best `count`. A movie keeps the higher of that score and the one for its details.

    The latter is about the chance of a watch: the viewer's vector times the movie's predicted loadings, times its
    exposure. It fades as the movie gets watchers, and quickly if they dislike it.
    """
    content, space = model.content, model.space
    if content is None or not len(content.cold.rows) or not isinstance(space, LearnedSpace):
        return ranked
    floor = ranked.scores.item(-1) if len(ranked.scores) == count > 0 else 0.0
    if content.chance * content.cold.ceilings.item(0) <= floor or not count:
        return ranked
    movies, scores = np.empty(count, np.int32), np.empty(count, np.float32)
    size = _merge(
        *ranked, movies, scores, space.query(viewer).vector, content.chance, *content.cold,
        *content.tables, model.activity.popular, model.activity.signals.features, viewer.history.movies,
        ALL if allowed is None else allowed,
    )  # fmt: skip
    return Ranked(movies[:size], scores[:size])


@kernel
def _merge(
    ranked: Rows, ranked_scores: Floats, movies: Rows, scores: Floats, viewer: Floats,
    chance: float, rows: Rows, exposures: Floats, ceilings: Floats, built: Floats, slots: Rows, edited: Floats,
    watchers: Floats, features: Floats, seen: Rows, allowed: Mask,
) -> int:  # fmt: skip
    """Fills `movies` and `scores`, and returns how far."""
    size = len(ranked)
    for at in range(size):
        movies[at], scores[at] = ranked[at], ranked_scores[at]
    for at in range(len(rows)):
        row, floor = rows[at], scores[size - 1] if size == len(movies) else 0
        if chance * ceilings[at] <= floor:
            break
        if len(allowed) and not (row < len(allowed) and allowed[row]):
            continue
        profile, product = profile_of(built, slots, edited, row), np.float32(0)
        for dimension in range(len(viewer)):
            product += viewer[dimension] * profile[np.uint32(FACTORS + dimension)]
        fit = exposures[at] * product
        score = chance * min((fit + np.sqrt(fit**2 + (_SOFTNESS * ceilings[at]) ** 2)) / 2, ceilings[at])
        if score >= floor and row < len(watchers) and watchers[row] > 0:
            score *= np.exp(_DISLIKE_SLOPE * min(features[row, LIKING], 0)) / (1 + (watchers[row] / _HALF_FADED) ** 2)
        if score >= floor and _position(seen, len(seen), row) == len(seen):
            size = _insert(movies, scores, size, row, np.float32(score))
    return size


@kernel
def _position(rows: Rows, size: int, row: int) -> int:
    """Among the first `size`, or else `size`."""
    found = size
    for at in range(size):
        found = min(found, at if rows[at] == row else size)
    return found


@kernel
def _insert(movies: Rows, scores: Floats, size: int, row: int, score: float) -> int:
    """In order, ties by row. An entry for the same movie gives way if it is lower. Returns the new size."""
    place = _position(movies, size, row)
    if place < size and scores[place] >= score:
        return size
    size = min(max(size, place + 1), len(movies))
    while place and (scores[place - 1] < score or (scores[place - 1] == score and movies[place - 1] > row)):
        if place < size:
            movies[place], scores[place] = movies[place - 1], scores[place - 1]
        place -= 1
    if place < size:
        movies[place], scores[place] = row, score
    return size

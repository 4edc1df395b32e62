"""Lets movies that have few ratings or none into a personal list, by their details."""

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Mask, Rows
from reelkin.base.kernels import kernel
from reelkin.base.selection import ALL, Ranked
from reelkin.data.events import Kind
from reelkin.data.scale import opinion
from reelkin.models.activity.trends import LIKING
from reelkin.models.content.cold import NEW, viewer_vector
from reelkin.models.content.model import profile_of
from reelkin.models.factors import FACTORS
from reelkin.models.model import Model
from reelkin.models.space import Viewer

_SOFTNESS = 1e-2  # of the ceiling; keeps poor fits above 0 and in order
_LIKED = 0.65  # an opinion
_SEQUEL_DOUBT = 0.55  # what a sequel's score lacks of the best, multiplied in for each earlier part that was liked
_HALF_FADED = 10.0  # watchers
_DISLIKE_SLOPE = 30.0
_MOST_OLD = 1_024  # allowed movies of the back catalog that one list tries: those that could score highest


def with_new_movies(model: Model, viewer: Viewer, ranked: Ranked, count: int, allowed: Mask | None) -> Ranked:
    """`ranked` is the ranker's best `count`. A movie keeps the higher of that score and the one for its details.

    The latter is about the chance of a watch: the viewer's vector times the movie's predicted loadings, times its
    exposure. The new sequel of movies that the viewer liked gets about half of their best score in any case. Both fade
    as the movie gets watchers, and quickly if they dislike it.
    """
    content, activity = model.content, model.activity
    if content is None or not len(content.cold.rows) or not count:
        return ranked
    seen, stars, _, kinds = viewer.history
    history, sequels = (seen, stars, kinds, *activity.tally.opinion_scale), content.sequels
    if len(sequels):
        sequels = _sequels_of_liked(sequels, *history)
    floor = ranked.scores.item(-1) if len(ranked.scores) == count else 0.0
    if content.shared_chance * content.cold.ceilings.item(0) < floor and not len(sequels):
        return ranked
    vector = viewer_vector(content.config, content.projection, *history)
    rows, scores = _candidates(
        vector, content.shared_chance, floor, *content.cold[:3], *content.tables,
        sequels, ranked.scores.item(0) if len(ranked.scores) else 0.0, ALL if allowed is None else allowed,
    )  # fmt: skip
    if not len(rows):
        return ranked
    merged = Ranked(np.empty(count, np.int32), np.empty(count, np.float32))
    size = _merge(*ranked, rows, scores, activity.popular, activity.signals.features, seen, *merged)
    return Ranked(merged.movies[:size], merged.scores[:size])


@kernel
def _sequels_of_liked(sequels: Rows, seen: Rows, stars: Floats, kinds: Kinds, lowest: float, highest: float) -> Rows:
    """A sequel stands once for each earlier part that was liked, or watched with no opinion."""
    found, size = np.empty(len(seen), np.int32), 0
    for at in range(len(seen)):
        if seen[at] < len(sequels) and sequels[seen[at]] >= 0:
            given = opinion(stars[at], kinds[at], lowest, highest)
            found[size] = sequels[seen[at]]
            size += given >= _LIKED or (np.isnan(given) and kinds[at] == Kind.WATCHED.value)
    return found[:size]


@kernel
def _candidates(
    viewer: Floats, chance: float, floor: float, rows: Rows, exposures: Floats, ceilings: Floats, built: Floats,
    slots: Rows, edited: Floats, sequels: Rows, best: float, allowed: Mask,
) -> tuple[Rows, Floats]:  # fmt: skip
    """The allowed movies whose scores, before they fade, reach the `floor`. One may stand several times."""
    found, scores = np.empty(len(rows) + len(sequels), np.int32), np.empty(len(rows) + len(sequels), np.float32)
    size = old = 0
    for at in range(len(rows)):
        if chance * ceilings[at] < floor:
            break
        if (old < _MOST_OLD or exposures[at] == NEW) and _is_allowed(allowed, rows[at]):
            old += exposures[at] != NEW
            profile, fit = profile_of(built, slots, edited, rows[at]), np.float32(0)
            for dimension in range(len(viewer)):
                fit += viewer[dimension] * profile[np.uint32(FACTORS + dimension)]
            fit *= exposures[at]
            positive = (fit + np.sqrt(fit**2 + (_SOFTNESS * ceilings[at]) ** 2)) / 2
            found[size], scores[size] = rows[at], chance * min(positive, ceilings[at])
            size += scores[size] >= floor
    for sequel in sequels:
        doubt = 1.0
        for other in sequels:
            doubt *= _SEQUEL_DOUBT if other == sequel else 1.0
        found[size], scores[size] = sequel, best * (1 - doubt)
        size += _is_allowed(allowed, sequel)
    return found[:size], scores[:size]


@kernel
def _merge(
    ranked: Rows, ranked_scores: Floats, rows: Rows, fresh_scores: Floats, watchers: Floats, features: Floats,
    seen: Rows, movies: Rows, scores: Floats,
) -> int:  # fmt: skip
    """Fills `movies` and `scores` with the best of both lists, and returns how far."""
    size = len(ranked)
    for at in range(size):
        movies[at], scores[at] = ranked[at], ranked_scores[at]
    for at in range(len(rows)):
        row = rows[at]
        if row < len(watchers) and watchers[row] > 0:
            liked = np.exp(_DISLIKE_SLOPE * min(features[row, LIKING], 0))
            fresh_scores[at] *= liked / (1 + (watchers[row] / _HALF_FADED) ** 2)
        has_room = size < len(movies) or fresh_scores[at] >= scores[size - 1]
        if has_room and _position(seen, len(seen), row) == len(seen):
            size = _insert(movies, scores, size, row, fresh_scores[at])
    return size


@kernel
def _is_allowed(allowed: Mask, row: int) -> bool:
    return not len(allowed) or (row < len(allowed) and allowed[row])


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

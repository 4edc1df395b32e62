"""The movies most like one: by their audiences, and by their details."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.selection import highest, take_rows
from reelkin.models.model import Model

_HALF_TRUST = 15.0  # watchers from which a movie's audience says more than its details
_HALF_KNOWN, _KINSHIP, _TIE_BREAK = 30, 1, 1e-4
_RELATED = 0.01  # the share of the known movies that are plainly related to one
_FEW_WATCHERS, _FEW_MOVIES = 3, 10


def similarities(model: Model, movie: int) -> Floats:
    """By movie row, 0 or more. Where `has_likeness` is false, they follow what is trending.

    known * (t * a * agreement + (1 - t) * d + kinship * d^2), with a = the audiences' likeness as a share of the best,
    d = the details', and t = the trust in this movie's audience. `known` grows with the other's watchers.

    `agreement` sets d against its mean. It holds back the hits that share an audience only by being of the same time.
    """
    shared, details = _likenesses(model, movie)
    if model.rating_model is not None and shared.any():  # more alike if the same people like them
        tastes = model.rating_model.directions
        shared[: len(tastes)] *= (1 + tastes @ tastes[movie]) ** 2
    shared /= max(shared.max(), 1e-9)
    audience, usual = model.audiences.size(movie), details.mean() + 1e-9
    watchers, trending = (_padded(one, len(shared)) for one in (model.activity.popular, model.activity.trending))
    trust, agreement = audience / (audience + _HALF_TRUST), (details + 0.5 * usual) / (details + 4 * usual)
    alike = trust * shared * agreement + details * (1 - trust + _KINSHIP * details)
    scores: Floats = np.sqrt((watchers + 3) / (watchers + _HALF_KNOWN)) * alike + _TIE_BREAK * trending
    return scores


def has_likeness(model: Model, movie: int) -> bool:
    """Whether it shares a watcher or a detail with any other movie."""
    return model.audiences.overlaps(movie) or (model.details is not None and model.details.overlaps(movie))


def most_related(model: Model, movie: int, others: Rows, count: int) -> list[int]:
    """Up to `count` of `others` that are among the very nearest to the movie, by audience or by details."""
    if not len(others):
        return []
    known, nearness = model.activity.popular >= _FEW_WATCHERS, np.zeros(len(others), np.float32)
    for likeness in _likenesses(model, movie):
        field = likeness[: len(known)][known]
        bar = field[highest(field, max(int(_RELATED * len(field)), _FEW_MOVIES))].min(initial=np.inf)
        nearness = np.maximum(nearness, take_rows(likeness, others) / max(bar, 1e-9))
    return list(others[highest(np.where(nearness >= 1, nearness, -np.inf), count)].tolist())


def _likenesses(model: Model, movie: int) -> tuple[Floats, Floats]:
    """By audience and by details, each 0 for the movie itself."""
    by_audience = _padded(np.maximum(model.audiences.likeness(movie), 0), model.movie_count)
    by_details = np.zeros_like(by_audience)
    if model.details is not None:
        by_details = _padded(model.details.likeness(movie), model.movie_count)
    by_audience[movie : movie + 1] = by_details[movie : movie + 1] = 0
    return by_audience, by_details


def _padded(values: Floats, size: int) -> Floats:
    return values if len(values) == size else np.pad(values, (0, size - len(values)))

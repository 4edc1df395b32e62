"""The movies most like one: by their details, and by their audiences."""

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, NO_FLOATS, Floats, Mask, Rows, SparseRows, resized
from reelkin.base.selection import Ranked, mask_of, top
from reelkin.models.model import Model
from reelkin.recommend.picks import Order, Picks, by_scores

_HALF_TRUST = 15.0  # watchers at which a movie's audience counts half
_RICH = 1.5  # the kinship that a movie with a plot, keywords and cast has with itself
_MEANING = 0.6  # the kinship of what a text model reads
_UNLIKE = 0.1  # what a shared audience is worth with no shared detail
_TIE_BREAK = 1e-4
# The share of the known movies that are plainly related to one. With only titles and genres, less can be told apart.
_RELATED, _LOOSELY_RELATED = 0.007, 0.03
_ALIKE = 1.5  # times the mean likeness of details
_FEW_WATCHERS, _FEW_MOVIES = 3, 10


def similar_order(model: Model, movie: int) -> Order:
    """From what the build prepared, if enough of that is allowed. It is the same order either way."""
    whole: list[Order] = []

    def order(count: int, allowed: Mask) -> Picks:
        movies, scores = _prepared(model.similar, movie)
        if len(allowed) >= len(model.data.movies) and len(places := allowed.take(movies).nonzero()[0][:count]) == count:
            return Picks.of(movies[places], scores[places], "similar")
        if not whole:
            whole.append(by_scores(similarities(model, movie), "similar"))
        return whole[0](count, allowed)

    return order


def most_similar(model: Model, movie: int, count: int) -> Ranked:
    """Without those whose scores go by what is trending, and so change between builds."""
    movies, scores = top(similarities(model, movie), count)
    return Ranked(movies[scores > _TIE_BREAK], scores[scores > _TIE_BREAK])


def similarities(model: Model, movie: int) -> Floats:
    """By movie row, 0 or more. Where `has_likeness` is false, they follow what is trending.

    renown * (r^2 * d + t * a * (d + 0.1)), where d and a are the likeness of the details and of the audiences,
    as shares of the best. r says how rich this movie's details are, and t how far its audience is trusted. Hits of the
    same year share an audience and little else, which is why `a` counts mostly together with `d`.
    """
    shared, (details, richness) = _by_audience(model, movie), _by_details(model, movie)
    if model.rating_model is not None and shared.any():  # more alike if the same people like them
        tastes = model.rating_model.directions
        shared[: len(tastes)] *= np.square(1 + tastes @ tastes[movie])
    audience = model.audiences.size(movie)
    shared *= audience / (audience + _HALF_TRUST) / max(shared.max(), 1e-9)
    details /= max(details.max(), 1e-9)
    if model.details is not None and movie < len(model.details) and (series := model.details.series.item(movie)) >= 0:
        shared[model.details.holders_of(series)] = 1  # a new part has the others' audience before anyone has seen it
    alike: Floats = min(richness / _RICH, 1) ** 2 * details + shared * (details + _UNLIKE)
    alike *= resized(model.audiences.renown, len(alike), 1)
    np.maximum(alike, _TIE_BREAK * resized(model.activity.trending, len(alike)), out=alike)
    return alike


def has_likeness(model: Model, movie: int) -> bool:
    """Whether it shares a watcher or a detail with any other movie."""
    if len(_prepared(model.similar, movie).movies):
        return True
    return model.audiences.overlaps(movie) or (model.details is not None and model.details.overlaps(movie))


def most_related(model: Model, movie: int, others: Rows, count: int) -> list[int]:
    """Up to `count` of `others` that are `related` to the movie, nearest first."""
    if not len(others):
        return []
    if not len(movies := _prepared(model.related, movie).movies):
        movies = related(model, movie).movies
    return list(movies[mask_of(others, model.movie_count).take(movies)][:count].tolist())


def related(model: Model, movie: int) -> Ranked:
    """The very nearest movies by details or by audience, each with a nearness that is 1 for the last of those.

    Any two hits share an audience, so that counts only with details that are more alike than most.
    """
    known, details = model.activity.popular >= _FEW_WATCHERS, _by_details(model, movie)[0]
    is_rich = model.details is not None and sum(one.kinship for one in model.details.vocabulary.attributes) >= 1
    share = _RELATED if is_rich else _LOOSELY_RELATED

    def standing(likeness: Floats) -> Floats:
        field = likeness[: len(known)].compress(known)
        last = max(len(field) - max(int(share * len(field)), _FEW_MOVIES), 0)
        return likeness / np.float32(max(np.partition(field, last)[last] if len(field) else np.inf, 1e-9))

    is_alike = details >= _ALIKE * details.mean()
    nearness = np.maximum(standing(details), standing(_by_audience(model, movie)) * is_alike)
    movies = np.flatnonzero(nearness >= 1).astype(np.int32)
    movies = movies[(-nearness[movies]).argsort(kind="stable")]
    return Ranked(movies, nearness[movies])


def _prepared(table: SparseRows | None, movie: int) -> Ranked:
    """Empty for a movie that the build passed over."""
    return Ranked(*(table.row(movie) if table is not None and movie < len(table) else NO_ENTRIES))


def _by_audience(model: Model, movie: int) -> Floats:
    likeness = resized(np.maximum(model.audiences.likeness(movie), 0), model.movie_count)
    likeness[movie : movie + 1] = 0
    return likeness


def _by_details(model: Model, movie: int) -> tuple[Floats, float]:
    likeness, richness = (NO_FLOATS, 0.0) if model.details is None else model.details.likeness(movie)
    likeness, meanings = resized(likeness, model.movie_count), model.data.meanings
    if meanings is not None:  # by how far the meanings are nearer than usual
        cosines = meanings.similarities(meanings.vectors(np.array([movie], np.int32))[0], len(likeness))
        likeness += _MEANING * np.maximum(cosines - cosines.mean(), 0)
    likeness[movie : movie + 1] = 0
    return likeness, richness

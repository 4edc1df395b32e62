"""Finds every stored user's neighbors, candidates and features ahead of time, with the code that serves."""

from dataclasses import replace

import numpy as np

from offline.compute.executor import Executor, even_shards
from offline.fitting.holdout import stored_viewer
from reelkin.base.arrays import Offsets, SparseRows
from reelkin.data.events import Kind
from reelkin.data.facts import as_of
from reelkin.data.history import History
from reelkin.models.model import Model
from reelkin.models.ranker.space import LearnedSpace, Prepared, Sources
from reelkin.models.space import Viewer
from reelkin.recommend import prepared
from reelkin.recommend.picks import without
from reelkin.recommend.ranking import REACHES, Ranking
from reelkin.recommend.sources import BUILT
from reelkin.recommend.sources.source import Pool

_USERS_ANYWAY, _RATINGS_PER_USER = 150_000, 32
_MOST_BYTES = 500_000_000  # which also bounds the time


def precompute(model: Model, space: LearnedSpace, executor: Executor) -> LearnedSpace:
    """On very sparse or very large data this would dwarf the ratings. There, it is done for the longest histories only.

    Where there is a catalog to filter by, a list's second step is kept too, to take the place of what a filter bars.
    """
    ratings, config = model.data.ratings, space.config
    features = max(stop for name, _, stop in space.scorer.sources if name in BUILT)
    usual = config.weight_candidates + config.neighbor_candidates + config.detail_candidates * bool(model.details)
    live = min(len(model.activity.rising[0]), config.trending_candidates)
    live += min(len(model.content.new), 2 * config.new_candidates) if model.content else 0

    def size(built: int) -> int:
        return (built + live) * (5 + 2 * features)

    kinds = ratings.kinds
    if ratings.times is not None:
        kinds = as_of(History(ratings.movies, ratings.stars, ratings.times, kinds), model.activity.latest).kinds
    lengths = np.diff(ratings.offsets) - ratings.count_by_user(kinds == Kind.STARTED)
    room = min(max(_USERS_ANYWAY, len(ratings) // _RATINGS_PER_USER), _MOST_BYTES // size(usual))
    users = np.sort(np.argsort(-lengths, kind="stable")[: min(room, np.count_nonzero(lengths))])
    spare = REACHES[1] * bool(model.data.catalog.listed.any())
    while spare and len(users) * size((1 + spare) * usual) > _MOST_BYTES:
        spare -= 1
    slots = np.full(ratings.user_count, -1, np.int32)
    slots[users] = np.arange(len(users))

    shape = (1 + spare) * usual, live, features
    (movies, sources, codes), neighbors, spans = _tables(len(users), *shape), [], even_shards(len(users))
    for span, (nearest, *found) in zip(spans, executor.map(_shard, spans, model, users, spare, shape), strict=True):
        rows = slice(span.start, span.stop)
        movies[rows], sources[rows], codes[rows] = found
        neighbors.append(nearest)
    return replace(
        space,
        prepared=Prepared(
            slots,
            lengths[users].astype(np.int32),
            SparseRows.stack(neighbors),
            usual,
            movies,
            sources[:, : shape[0]].copy(),
            codes,
        ),
    )


def _viewer(model: Model, user: int) -> Viewer:
    """As a list would see them at the site's present."""
    viewer = stored_viewer(model.data.ratings, user)
    return viewer._replace(history=as_of(viewer.history, model.activity.latest).without_starts())


def _interleaved(sources: Sources) -> Offsets:
    """An order with each source's best first, so that any start of it is mixed as the whole is."""
    ranks = np.arange(len(sources)) - sources.searchsorted(sources)
    order: Offsets = (ranks / np.bincount(sources)[sources]).argsort(kind="stable")
    return order


def _tables(users: int, built: int, live: int, features: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    movies = np.full((users, built + live), -1, np.int32)
    return movies, np.zeros(movies.shape, np.uint8), np.zeros((users, built + live, features), np.int16)


def _shard(
    span: range, model: Model, users: Offsets, spare: int, shape: tuple[int, int, int]
) -> tuple[SparseRows, np.ndarray, np.ndarray, np.ndarray]:
    assert isinstance(model.space, LearnedSpace)
    (movies, sources, codes), neighbors = _tables(len(span), *shape), []
    everything = np.ones(model.movie_count, np.bool_)
    for at, user in enumerate(users[span.start : span.stop].tolist()):
        viewer = _viewer(model, user)
        ranking = Ranking(model, model.space, viewer)
        pool = Pool(ranking.query, without(viewer.history.movies, everything))
        ranking.propose_built(pool, REACHES[0])
        first = pool.size
        ranking.propose_live(pool, REACHES[0])
        second = pool.size
        # The table has the built sources' candidates, and then from a fixed place the live ones'.
        order = np.arange(min(second, first + shape[1]))
        places = order + (order >= first) * (shape[0] - first)
        if spare:
            ranking.propose_built(pool, spare)
            order = np.append(order, second + _interleaved(pool.sources[second : pool.size]))
            places = np.append(places, np.arange(first, first + pool.size - second))
        movies[at, places] = own = pool.movies.take(order)
        sources[at, places], codes[at, places] = pool.sources.take(order), prepared.encode(ranking.built_features(own))
        neighbors.append(ranking.query.neighbors)
    return SparseRows.of(neighbors), movies, sources, codes

"""Finds the similar and the related movies of the most watched ones ahead of time, with the code that serves."""

from dataclasses import replace

import numpy as np

from offline.compute.executor import Executor, even_shards
from reelkin.base.arrays import NO_ENTRIES, Mask, SparseRows
from reelkin.models.model import Model
from reelkin.recommend.similar import most_similar, related

_KEPT = 256  # enough for a row that leaves out a long history
_MOST_PAIRS = 150_000_000  # each movie is compared with the whole catalog


def with_similar(model: Model, executor: Executor) -> Model:
    """Not with no catalog, since such a site has no title pages."""
    if model.details is None:
        return model
    watchers, chosen = model.activity.popular, np.zeros(model.movie_count, np.bool_)
    chosen[np.argsort(-watchers, kind="stable")[: _MOST_PAIRS // len(chosen)]] = True
    shards = executor.map(_shard, even_shards(len(chosen)), model, chosen & (watchers > 0))
    similar, near = map(SparseRows.stack, zip(*shards, strict=True))
    return replace(model, similar=similar, related=near)


def _shard(movies: range, model: Model, chosen: Mask) -> tuple[SparseRows, SparseRows]:
    return (
        SparseRows.of(most_similar(model, movie, _KEPT) if chosen[movie] else NO_ENTRIES for movie in movies),
        SparseRows.of(related(model, movie) if chosen[movie] else NO_ENTRIES for movie in movies),
    )

"""Answers ahead of time for every stored user, with the code that serves."""

from dataclasses import replace

import numpy as np

from offline.compute.executor import Executor, even_shards
from offline.fitting.holdout import stored_viewer
from reelkin.base.arrays import NO_ENTRIES, Floats, Rows, SparseRows
from reelkin.base.selection import top
from reelkin.models.neighbors import Neighbors
from reelkin.models.ranker.space import LearnedSpace

_LIST_LENGTH = 100
_NEIGHBORS_ANYWAY, _NEIGHBORS_PER_RATING = 10_000_000, 2


def precompute(space: LearnedSpace, executor: Executor) -> LearnedSpace:
    spans = even_shards(space.ratings.user_count)
    neighbors, lists = zip(*executor.map(_shard_answers, spans, space, _shortest_kept(space)), strict=True)
    return replace(space, stored_neighbors=SparseRows.stack(neighbors), stored_lists=SparseRows.stack(lists))


def _shortest_kept(space: LearnedSpace) -> int:
    """Stored neighbors would dwarf very sparse data. There, only the users with the longest histories keep theirs."""
    ratings = space.ratings
    room = max(_NEIGHBORS_ANYWAY, _NEIGHBORS_PER_RATING * len(ratings)) // space.neighbor_count
    return 0 if room >= ratings.user_count else int(np.sort(np.diff(ratings.offsets))[-room - 1]) + 1


def _shard_answers(users: range, space: LearnedSpace, shortest: int) -> tuple[SparseRows, SparseRows]:
    neighbors: list[tuple[Rows, Floats]] = []
    lists: list[tuple[Rows, Floats]] = []
    for user in users:
        viewer = stored_viewer(space.ratings, user)
        seen = viewer.history.movies
        nearest = space.neighbors(viewer) if len(seen) else Neighbors(*NO_ENTRIES)
        neighbors.append(nearest if len(seen) >= shortest else NO_ENTRIES)
        lists.append(top(space.scores(viewer, nearest), _LIST_LENGTH, seen) if len(seen) else NO_ENTRIES)
    return SparseRows.of(neighbors), SparseRows.of(lists)

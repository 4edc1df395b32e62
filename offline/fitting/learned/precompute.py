"""Answers ahead of time for every stored user, with the code that serves."""

from dataclasses import replace

import numpy as np

from offline.executor import Executor, shards
from offline.holdout import stored_viewer
from reelkin.arrays import NO_ROWS, Floats, Rows, SparseRows, offsets_of
from reelkin.neighbors import Neighbors
from reelkin.selection import top
from reelkin.spaces.learned.signals import SHORTLIST
from reelkin.spaces.learned.space import LearnedSpace

_USERS_PER_SHARD = 10_000
_NOTHING = NO_ROWS, np.empty(0, np.float32)


def precompute(space: LearnedSpace, executor: Executor) -> LearnedSpace:
    users = space.signals.ratings.user_count
    spans = shards(np.arange(users + 1), max(8, users // _USERS_PER_SHARD))
    neighbors, lists = zip(*executor.map(_shard_answers, spans, executor.share(space)), strict=True)
    return replace(space, stored_neighbors=SparseRows.stack(neighbors), stored_lists=SparseRows.stack(lists))


def _shard_answers(users: range, space: LearnedSpace) -> tuple[SparseRows, SparseRows]:
    neighbors: list[tuple[Rows, Floats]] = []
    lists: list[tuple[Rows, Floats]] = []
    for user in users:
        viewer = stored_viewer(space.signals.ratings, user)
        seen = viewer.history.movies
        nearest = space.neighbors(viewer) if len(seen) else Neighbors(*_NOTHING)
        neighbors.append(nearest)
        lists.append(top(space.scores(viewer, nearest), SHORTLIST, seen) if len(seen) else _NOTHING)
    return _as_rows(neighbors), _as_rows(lists)


def _as_rows(rows: list[tuple[Rows, Floats]]) -> SparseRows:
    columns, values = zip(*rows, strict=True)
    return SparseRows(offsets_of(np.array(list(map(len, columns)))), np.concatenate(columns), np.concatenate(values))

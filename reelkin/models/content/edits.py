"""The features and profiles of the movies that were added or edited since the build."""

from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import NO_ENTRIES, NO_ROWS, Floats, Rows, SparseRows


@dataclass(frozen=True)
class Edits:
    """A log that only grows. Its first successor writes into the spare room of its arrays, where it never looks."""

    slots: Rows  # by movie row: where its newest entry is, or -1
    features: SparseRows
    profiles: Floats
    successors: "count[int]" = field(default_factory=count)


def extended(edits: Edits | None, rows: Rows, features: SparseRows, profiles: Floats) -> Edits:
    """With an entry for each of `rows`. Earlier entries are seldom copied, so they add little to the cost."""
    old = edits or Edits(NO_ROWS, SparseRows(np.zeros(1, np.int64), *NO_ENTRIES), profiles[:0])
    in_place = edits is not None and not next(edits.successors)

    def appended(array: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
        room, size = array.base, len(array) + len(more)
        if room is None or not in_place or len(room) < size:
            room = np.empty((size + size // 2, *more.shape[1:]), array.dtype)
            room[: len(array)] = array
        room[len(array) : size] = more
        return room[:size]

    slots = np.full(max(len(old.slots), rows.max() + 1), -1, np.int32)
    slots[: len(old.slots)] = old.slots
    slots[rows] = len(old.profiles) + np.arange(len(rows))
    longer = SparseRows(
        appended(old.features.offsets, old.features.offsets[-1] + features.offsets[1:]),
        appended(old.features.columns, features.columns),
        appended(old.features.values, features.values),
    )
    return Edits(slots, longer, appended(old.profiles, profiles))

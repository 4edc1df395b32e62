"""The features and profiles of the movies that were added or edited since the build."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Rows, SparseRows


@dataclass(frozen=True)
class Edits:
    """A log that only grows. Later ones write into the spare room of the same arrays, where earlier ones never look."""

    slots: Rows  # by movie row: where its newest entry is, or -1
    features: SparseRows
    profiles: Floats
    _successors: list[None] = field(default_factory=list)  # only the first may use the room

    def extended(self, rows: Rows, features: SparseRows, profiles: Floats) -> Self:
        slots = np.full(max(len(self.slots), rows.max() + 1), -1, np.int32)
        slots[: len(self.slots)], slots[rows] = self.slots, len(self.profiles) + np.arange(len(rows))
        old, first = self.features, not self._successors
        self._successors.append(None)
        pairs = (
            (old.offsets, old.offsets[-1] + features.offsets[1:]),
            (old.columns, features.columns),
            (old.values, features.values),
        )
        longer = SparseRows(*(_appended(*pair, in_place=first) for pair in pairs))
        return type(self)(slots, longer, _appended(self.profiles, profiles, in_place=first))


def _appended(array: NDArray[Any], more: NDArray[Any], *, in_place: bool) -> NDArray[Any]:
    room, size = array.base, len(array) + len(more)
    if room is None or not in_place or len(room) < size:
        room = np.empty((size + size // 2, *more.shape[1:]), array.dtype)
        room[: len(array)] = array
    room[len(array) : size] = more
    return room[:size]

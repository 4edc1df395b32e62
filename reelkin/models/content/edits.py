"""What is worked out for the movies that were added or edited since the build."""

from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Rows


@dataclass(frozen=True)
class Edits:
    """A log that only grows. Its first successor writes into the spare room of its arrays, where it never looks."""

    arrays: tuple[NDArray[Any], ...]
    slots: Rows = field(default_factory=lambda: np.full(1, -1, np.int32))  # by movie row, and one for any later row
    size: int = 0  # entries
    successors: "count[int]" = field(default_factory=count)

    def slots_of(self, rows: Rows) -> Rows:
        """Where the newest entry of each is, or -1."""
        return self.slots.take(rows, mode="clip")

    def extended(self, rows: Rows, *more: NDArray[Any]) -> "Edits":
        """With an entry for each of `rows`. Earlier entries are seldom copied, so they add little to the cost."""
        in_place = self.size > 0 and not next(self.successors)

        def appended(array: NDArray[Any], added: NDArray[Any]) -> NDArray[Any]:
            room, size = array.base, len(array) + len(added)
            if room is None or not in_place or len(room) < size:
                room = np.empty((size + size // 2, *added.shape[1:]), array.dtype)
                room[: len(array)] = array
            room[len(array) : size] = added
            return room[:size]

        slots = with_entries(self.slots, rows, self.size + np.arange(len(rows)))
        return Edits(tuple(map(appended, self.arrays, more)), slots, self.size + len(rows))


def with_entries(table: NDArray[Any], rows: Rows, values: NDArray[Any]) -> NDArray[Any]:
    """A copy of a table by movie row whose last entry stands for any later row, with `values` at `rows`."""
    grown = np.pad(table, (0, max(int(rows.max(initial=0)) + 2 - len(table), 0)), mode="edge")
    grown[rows] = values
    return grown

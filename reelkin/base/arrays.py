"""Array types."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from reelkin.base.tags import stored

Floats = NDArray[np.float32]
Rows = NDArray[np.int32]
Offsets = NDArray[np.int64]
Times = NDArray[np.float64]
Sums = NDArray[np.float64]
Kinds = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])
Allocate = Callable[[Any, Any], Any]  # as `np.empty`: from a length and a type to a new array

NO_ROWS: Rows = np.empty(0, np.int32)
NO_FLOATS: Floats = np.empty(0, np.float32)
NO_ENTRIES = NO_ROWS, NO_FLOATS


@stored("sparse_rows")
@dataclass(frozen=True)
class SparseRows:
    """A sparse matrix: row r has `values[offsets[r]:offsets[r + 1]]`, at the same slice of `columns`."""

    offsets: Offsets
    columns: Rows
    values: Floats

    @classmethod
    def of(cls, rows: Iterable[tuple[Rows, Floats]]) -> Self:
        """From the columns and values of each row."""
        columns, values = zip(*rows, strict=True)
        return cls(offsets_of(np.array(list(map(len, columns)))), np.concatenate(columns), np.concatenate(values))

    @classmethod
    def stack(cls, parts: Iterable[Self]) -> Self:
        """The rows of each part in turn."""
        listed = list(parts)
        return cls(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in listed])),
            np.concatenate([part.columns for part in listed]),
            np.concatenate([part.values for part in listed]),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def row(self, row: int) -> tuple[Rows, Floats]:
        span = slice(self.offsets[row], self.offsets[row + 1])
        return self.columns[span], self.values[span]


def resized(values: Array, size: int, fill: float = 0) -> Array:
    """Cut short or padded, for an array by movie row that is older or newer than another. It may be the same one."""
    if len(values) >= size:
        return cast(Array, values[:size])
    return cast(Array, np.concatenate([values, np.full(size - len(values), fill, values.dtype)]))


def offsets_of(lengths: NDArray[np.integer]) -> Offsets:
    """Where each of consecutive runs starts, followed by where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets

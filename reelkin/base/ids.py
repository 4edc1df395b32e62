"""Outside ids, which are text, and the inside rows that they map to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Offsets, offsets_of
from reelkin.base.errors import InputError
from reelkin.base.kernels import brief_kernel
from reelkin.base.tags import stored

MAX_ID_LENGTH = 128


def clean_id(text: str) -> str:
    """Trim an id, and refuse one that could not be stored or asked for in a URL."""
    trimmed = text.strip()
    if not trimmed:
        raise InputError("an id can't be empty")
    if len(trimmed) > MAX_ID_LENGTH:
        raise InputError(f"an id has at most {MAX_ID_LENGTH} characters, and this one has {len(trimmed)}")
    if trimmed in {".", ".."}:
        raise InputError(f"{trimmed!r} can't be an id, since a URL can't hold it")
    if not trimmed.isprintable() and any(char < " " or "\ud800" <= char <= "\udfff" for char in trimmed):
        raise InputError(f"an id can't hold a control character, as {trimmed!r} does")
    return trimmed


@stored("texts")
@dataclass(frozen=True)
class Texts:
    """A column of text as UTF-8 bytes laid end to end, so that workers can map and share it."""

    data: NDArray[np.uint8]
    offsets: Offsets

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode() for text in texts]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(np.frombuffer(bytearray().join(encoded), np.uint8), offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        return self.data[self.offsets.item(row) : self.offsets.item(row + 1)].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        data = self.data.tobytes()
        return (data[start:stop].decode() for start, stop in pairwise(self.offsets.tolist()))


@stored("id_map")
@dataclass(frozen=True)
class IdMap(Texts):
    """Distinct ids in code point order. An id's row is its position, so a tie by row is a tie by id."""

    def row(self, text: str) -> int | None:
        row = find_id(self.data, self.offsets, text.encode())
        return None if row == len(self.offsets) - 1 else row


@brief_kernel
def find_id(data: NDArray[np.uint8], offsets: Offsets, wanted: bytes) -> int:
    """Binary search. Returns the number of ids if none matches."""
    low, high = 0, len(offsets) - 1
    while low < high:
        middle = (low + high) // 2
        start, length = offsets[middle], offsets[middle + 1] - offsets[middle]
        order = length - len(wanted)
        for at in range(min(length, len(wanted))):
            if data[start + at] != wanted[at]:
                order = 1 if data[start + at] > wanted[at] else -1
                break
        if order == 0:
            return middle
        if order < 0:
            low = middle + 1
        else:
            high = middle
    return len(offsets) - 1

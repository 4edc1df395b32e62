"""Inverted indexes: from a label, in any case, to the movies that have it."""

from array import array
from bisect import bisect_left, bisect_right, insort
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Offsets, Rows, offsets_of
from reelkin.base.ids import Texts
from reelkin.base.tags import stored

_HEAD = 12  # bytes


@stored("postings")
@dataclass(frozen=True)
class Postings:
    """The movies that have `vocabulary[code]` are `rows[offsets[code]:offsets[code + 1]]`.

    The vocabulary is sorted without regard to case, so the spellings of one label are one slice of `rows`, and so are
    all labels with one prefix.
    """

    vocabulary: Texts
    offsets: Offsets
    rows: Rows
    heads: NDArray[np.bytes_]  # the start of each label in lower case, which NumPy can search

    @classmethod
    def of(cls, labels: Sequence[Collection[str]]) -> tuple[Self, Offsets, Rows]:
        """From each movie's labels. Also returns those labels as codes, in CSR form."""
        vocabulary = sorted(sorted(set(chain.from_iterable(labels))), key=str.casefold)
        code_of = {label: code for code, label in enumerate(vocabulary)}
        codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(labels)), np.int32)
        lengths = np.fromiter(map(len, labels), np.int64, len(labels))
        rows = np.repeat(np.arange(len(labels), dtype=np.int32), lengths)[codes.argsort(kind="stable")]
        heads = np.array([label.casefold().encode()[:_HEAD] for label in vocabulary], f"S{_HEAD}")
        return cls(Texts.of(vocabulary), offsets_of(np.bincount(codes)), rows, heads), offsets_of(lengths), codes

    def between(self, first: str, last: str) -> Rows:
        """The movies that have a label whose lower case lies from `first` to `last`."""
        ends = np.array([first.encode(), last.encode()], self.heads.dtype)
        lows, highs = (self.heads.searchsorted(ends, side).tolist() for side in ("left", "right"))
        start = bisect_left(self.vocabulary, first, lows[0], highs[0], key=str.casefold)
        stop = bisect_right(self.vocabulary, last, lows[1], highs[1], key=str.casefold)
        return self.rows[self.offsets.item(start) : self.offsets.item(stop)]


class Labelled(NamedTuple):
    """Movie `rows[i]` has the label `labels[codes[i]]`."""

    rows: Rows
    codes: Rows
    labels: list[str]


class Growing:
    """An array by movie row that has room for the movies added live. The build's own is copied before any write."""

    def __init__(self, built: NDArray[Any], fill: float) -> None:
        self._array = self._built = built
        self._fill = fill

    def first(self, size: int) -> NDArray[Any]:
        if size > len(self._array):
            self._move(size)
        return self._array[:size]

    def __getitem__(self, row: int) -> Any:
        return self._array.item(row) if row < len(self._array) else self._fill

    def __setitem__(self, row: int, value: float) -> None:
        if row >= len(self._array) or self._array is self._built:
            self._move(max(row + 1, len(self._array)))
        self._array[row] = value

    def _move(self, size: int) -> None:
        larger = np.full(size + size // 8, self._fill, self._array.dtype)
        larger[: len(self._array)] = self._array
        self._array = larger


class LivePostings:
    """The build's postings, less the movies whose labels were replaced since, plus their new labels."""

    def __init__(self, built: Postings, movie_count: int) -> None:
        self.built = built
        self._movie_count = movie_count
        self._replaced: NDArray[np.bool_] | None = None
        self._vocabulary: list[str] = []  # sorted as the build's is
        self._rows: dict[str, array[int]] = {}  # each ascending

    def replace(self, row: int, old: Collection[str], new: Collection[str]) -> list[str]:
        """Returns the labels that no other changed movie has."""
        if self._replaced is None:
            self._replaced = np.zeros(self._movie_count, np.bool_)
        if row < self._movie_count and not self._replaced[row]:
            self._replaced[row], old = True, ()
        for label in old:
            rows = self._rows[label]
            del rows[bisect_left(rows, row)]
            if not rows:
                del self._rows[label]
                del self._vocabulary[self._vocabulary.index(label, self._place(label.casefold()))]
        first = [label for label in new if label not in self._rows]
        for label in first:
            insort(self._vocabulary, label, key=str.casefold)
            self._rows[label] = array("i")
        for label in new:
            insort(self._rows[label], row)
        return first

    def holders(self, key: str, last: str | None = None) -> Rows:
        """The movies that have a label whose lower case is `key`, or lies from `key` to `last`. Some may repeat."""
        rows = self.built.between(key, last or key)
        if self._replaced is None:
            return rows
        labels = self._vocabulary[self._place(key) : bisect_right(self._vocabulary, last or key, key=str.casefold)]
        added = b"".join(map(self._rows.__getitem__, labels))
        return np.concatenate((rows.compress(~self._replaced.take(rows)), np.frombuffer(added, np.int32)))

    def labelled(self) -> Labelled:
        built = self.built
        lengths = np.diff(built.offsets).tolist() + list(map(len, self._rows.values()))
        rows = np.concatenate((built.rows, np.frombuffer(b"".join(self._rows.values()), np.int32)))
        current = np.ones(len(rows), np.bool_)
        if self._replaced is not None:
            current[: len(built.rows)] = ~self._replaced[built.rows]
        codes = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        return Labelled(rows[current], codes[current], [*built.vocabulary, *self._rows])

    def pairs(self) -> tuple[Rows, Rows]:
        """Each movie's row beside a code for each of its labels. The spellings of a label share a code."""
        (rows, codes, labels), shared = self.labelled(), dict[str, int]()
        return rows, np.array([shared.setdefault(label.casefold(), len(shared)) for label in labels], np.int32)[codes]

    def commonest(self, counted: NDArray[np.bool_], count: int) -> list[str]:
        """The `count` labels that most of the `counted` movies have in the build, then as many that were set live."""
        built = self.built
        unchanged = counted if self._replaced is None else counted[: self._movie_count] & ~self._replaced
        totals = np.add.reduceat(unchanged.take(built.rows), built.offsets[:-1], dtype=np.int32)
        codes = np.argsort(-totals, kind="stable")[: min(count, int(np.count_nonzero(totals)))]
        live = sorted(self._vocabulary, key=lambda label: -len(self._rows[label]))
        return [*map(built.vocabulary.__getitem__, codes.tolist()), *live[:count]]

    def _place(self, key: str) -> int:
        return bisect_left(self._vocabulary, key, key=str.casefold)

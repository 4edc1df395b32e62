"""An inverted index of the attributes' text: from a term to the movies that have it, where and with what weight."""

from array import array
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import NO_ROWS, Floats, Mask, Offsets, Rows, offsets_of
from reelkin.base.kernels import brief_kernel
from reelkin.base.tags import stored
from reelkin.catalog.movie import Movie, Value
from reelkin.catalog.spelling import Lexicon, LiveLexicon
from reelkin.catalog.terms import terms_of

Entries = NDArray[np.int32]  # each is a movie's row, then the attribute's number and the weight in one
Hits = NDArray[np.uint16]  # by movie row: a bit for each attribute in which something was found

_TERM = "S24"  # terms that start with the same 24 bytes count as one
_WEIGHT_BITS, _WEIGHT_UNIT = 8, 1 / 64
_HEAVIEST = (1 << _WEIGHT_BITS) - 1


class Lookup(NamedTuple):
    """The terms from `first` to `last`."""

    first: str
    last: str
    factor: float  # for their weights


def _packed(attribute: int, weights: Iterable[float]) -> list[int]:
    return [attribute << _WEIGHT_BITS | min(int(weight / _WEIGHT_UNIT) + 1, _HEAVIEST) for weight in weights]


@stored("text_index")
@dataclass(frozen=True)
class TextIndex:
    """The term `terms[code]` has `entries[offsets[code]:offsets[code + 1]]`. Terms with one prefix are one slice."""

    attributes: tuple[str, ...]
    terms: NDArray[np.bytes_]  # sorted
    offsets: Offsets
    entries: Entries
    lexicon: Lexicon
    movie_count: int

    @classmethod
    def of(cls, movies: Sequence[Movie], attributes: Sequence[str]) -> Self:
        code_of, codes, packed, lengths = defaultdict[str, int](count().__next__), array("i"), array("i"), array("i")
        for movie in movies:
            before = len(codes)
            for number, name in enumerate(attributes):
                terms = terms_of(movie.value(name))
                codes.extend(map(code_of.__getitem__, terms))
                packed.extend(_packed(number, terms.values()))
            lengths.append(len(codes) - before)
        vocabulary, ranks = sorted(code_of), np.empty(len(code_of), np.int32)
        ranks[[code_of[term] for term in vocabulary]] = np.arange(len(ranks))
        ranked, rows = ranks[np.asarray(codes)], np.repeat(np.arange(len(movies), dtype=np.int32), lengths)
        entries = np.column_stack([rows, packed])[ranked.argsort(kind="stable")]
        return cls(
            tuple(attributes),
            np.array([term.encode() for term in vocabulary], _TERM),
            offsets_of(np.bincount(ranked)),
            entries,
            Lexicon.of(vocabulary),
            len(movies),
        )


class LiveTexts:
    """The build's index, less the values that were replaced since, plus their new terms."""

    def __init__(self, built: TextIndex) -> None:
        self._built, self.lexicon = built, LiveLexicon(built.lexicon)
        self.attributes = list(built.attributes)
        self._replaced = np.zeros((len(built.attributes), built.movie_count), np.bool_)
        self._terms: list[str] = []  # sorted
        self._entries: dict[str, bytearray] = {}

    def replace(self, row: int, name: str, old: Value | None, new: Value | None) -> None:
        if name not in self.attributes:
            self.attributes.append(name)
        number, terms = self.attributes.index(name), terms_of(new)
        if number < len(self._replaced) and row < self._built.movie_count and not self._replaced[number, row]:
            self._replaced[number, row], old = True, None
        for term in terms_of(old):
            entries = _entries_in(self._entries[term])
            self._entries[term] = bytearray(
                entries[(entries[:, 0] != row) | (entries[:, 1] >> _WEIGHT_BITS != number)].tobytes()
            )
        first = [term for term in terms if term not in self._entries]
        self.lexicon.add(first)
        for term in first:
            insort(self._terms, term)
        for term, packed in zip(terms, _packed(number, terms.values()), strict=True):
            self._entries.setdefault(term, bytearray()).extend(array("i", (row, packed)).tobytes())

    def among(self, names: Container[str]) -> Mask:
        """These attributes, as `add` takes them."""
        return np.array([name in names for name in self.attributes], np.bool_)

    def add(self, lookups: Sequence[Lookup], attributes: Mask, sums: Floats, hits: Hits) -> int:
        """Adds to each movie's sum its weights for these terms in these attributes. Returns how many it added."""
        return sum(
            _add(entries, attributes, stale, factor, sums, hits) for entries, stale, factor in self._find(lookups)
        )

    def holders(self, term: str, attributes: Mask) -> Rows:
        found = [NO_ROWS]
        for entries, stale, _ in self._find([Lookup(term, term, 1)]):
            rows, numbers = entries[:, 0], entries[:, 1] >> _WEIGHT_BITS
            found.append(rows[attributes[numbers] & ~(stale[numbers, rows] if len(stale) else np.False_)])
        return np.concatenate(found)

    def _find(self, lookups: Sequence[Lookup]) -> Iterator[tuple[Entries, Mask, float]]:
        """The build's entries, with which of them no longer hold, and the live ones. Each with its lookup's factor."""
        if not lookups:
            return
        built = self._built
        firsts, lasts = (
            np.array([term.encode() for term in ends], _TERM) for ends in list(zip(*lookups, strict=True))[:2]
        )
        starts, stops = (
            built.offsets[built.terms.searchsorted(firsts)],
            built.offsets[built.terms.searchsorted(lasts, "right")],
        )
        for (first, last, factor), start, stop in zip(lookups, starts.tolist(), stops.tolist(), strict=True):
            if start < stop:
                yield built.entries[start:stop], self._replaced, factor
            if terms := self._terms[bisect_left(self._terms, first) : bisect_right(self._terms, last)]:
                yield _entries_in(bytearray().join(map(self._entries.__getitem__, terms))), self._replaced[:0], factor

    def attributes_hit(self, hits: int, among: Mask) -> list[str]:
        """From a movie's `Hits`. With more than 16 attributes, it may name some too many."""
        return [name for at, name in enumerate(self.attributes[: len(among)]) if hits >> at % 16 & 1 and among[at]]


def _entries_in(data: bytearray) -> Entries:
    return np.frombuffer(data, np.int32).reshape(-1, 2)


@brief_kernel
def _add(entries: Entries, attributes: Mask, replaced: Mask, factor: float, sums: Floats, hits: Hits) -> int:
    added = 0
    for at in range(len(entries)):
        row, attribute = entries[at, 0], entries[at, 1] >> _WEIGHT_BITS
        if attributes[attribute] and not (len(replaced) and replaced[attribute, row]):
            sums[row] += factor * _WEIGHT_UNIT * (entries[at, 1] & _HEAVIEST)
            hits[row] |= 1 << attribute % 16
            added += 1
    return added

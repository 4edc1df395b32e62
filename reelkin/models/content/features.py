"""From a movie's details to a sparse vector, whose inner product with another is a weighted sum of cosines."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from reelkin.base.arrays import Floats, Mask, Rows, SparseRows, Sums, offsets_of
from reelkin.base.tags import stored
from reelkin.catalog.movie import Movie, Value
from reelkin.catalog.titles import as_digits, names_in, words_of
from reelkin.catalog.values import labels_of, magnitude

Tokens = NDArray[np.uint64]  # the attribute's position in the top bits, and a hash or a bin below
Reading = Literal["labels", "words", "stem", "number", "size"]  # the size of a list: catalogs say most of known films

_SHIFT = np.uint64(48)
_HASH = np.uint64(2**48 - 1)
_LONGEST_TEXT = 2_000  # characters that are read
_STEM_WORDS = 3

# A number falls in one bin of each of these grids, so two numbers share the more bins the nearer they are.
_BINS = np.array([2, 3, 5, 8, 13, 21])
_BIN_OFFSETS = np.arange(len(_BINS)) * (64 + 0.618)


@stored("content_attribute")
@dataclass(frozen=True)
class Attribute:
    """How to read one detail, and how much it counts."""

    name: str
    reading: Reading
    weight: float  # toward who will watch a movie
    kinship: float  # toward two movies being alike, in people's eyes
    knots: Sums  # of a number or a size, shape (2, n): values, and their places from 0 to 1
    main: str | None = None  # a label, in lower case, beside which a movie's others do not count

    def tokens(self, movies: Sequence[Movie]) -> tuple[Rows, Tokens]:
        """Each token beside the position of its movie."""
        values = [movie.title if self.name == "title" else movie.value(self.name) for movie in movies]
        if self.reading in _MEASURES:
            numbers = np.fromiter(map(_MEASURES[self.reading], values), np.float64, len(values))
            rows = np.flatnonzero(~np.isnan(numbers)).astype(np.int32)
            bins = np.interp(numbers[rows], *self.knots)[:, None] * _BINS + _BIN_OFFSETS
            return rows.repeat(len(_BINS)), bins.ravel().astype(np.uint64)
        texts = list(map(_SPLITTERS[self.reading], values))
        if self.main:
            texts = [[self.main] if self.main in own else own for own in texts]
        rows = np.repeat(np.arange(len(movies), dtype=np.int32), list(map(len, texts)))
        return rows, _hashes(chain.from_iterable(texts))


@stored("vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    """The tokens of the build's catalog. A feature's code is its token's position."""

    attributes: tuple[Attribute, ...]
    tokens: Tokens  # ascending
    rarities: Floats  # by token: the root of its inverse document frequency; 0 for a word that many movies have
    unknown_rarity: float

    def vectors(self, movies: Sequence[Movie]) -> SparseRows:
        return self.weigh(*tokens_of(self.attributes, movies), len(movies))

    def weigh(self, rows: Rows, tokens: Tokens, count: int) -> SparseRows:
        """Each attribute's part of a row has the root of its weight for a length, less what unknown tokens take.

        A movie of which only sizes are known has no features.
        """
        codes = np.minimum(np.searchsorted(self.tokens, tokens), len(self.tokens) - 1).astype(np.int32)
        known, owners = self.tokens[codes] == tokens, _owners(tokens)
        parts = rows.astype(np.int64) * len(self.attributes) + owners
        rarities = np.where(known, self.rarities[codes], self.unknown_rarity)
        weights = np.array([attribute.weight for attribute in self.attributes])[owners]
        values = known * rarities * np.sqrt(weights / (np.bincount(parts, rarities**2)[parts] + 1e-30))
        described = np.bincount(rows, values * ~are_read_as("size", self.attributes, tokens), count) > 0
        kept = np.flatnonzero((values > 0) & described[rows])
        kept = kept[np.argsort(rows[kept], kind="stable")]
        return SparseRows(offsets_of(np.bincount(rows[kept], minlength=count)), codes[kept], values[kept].astype("f4"))

    def owners(self, codes: Rows) -> Rows:
        """The position in `attributes` of each code's."""
        return _owners(self.tokens[codes]).astype(np.int32)

    def label(self, code: int, movie: Movie) -> str | None:
        """A label's feature as the movie spells it, if it has it."""
        token = self.tokens[code]
        labels = labels_of(movie.value(self.attributes[token >> _SHIFT].name))
        return next((label for label in labels if _hashes([label.casefold()])[0] == token & _HASH), None)

    def are_labels(self, labels: Iterable[str]) -> Mask:
        """By code, whether it is one of these, which are in lower case."""
        return np.isin(self.tokens & _HASH, _hashes(labels))

    def are(self, reading: Reading, codes: Rows) -> Mask:
        return are_read_as(reading, self.attributes, self.tokens[codes])


def tokens_of(attributes: Sequence[Attribute], movies: Sequence[Movie]) -> tuple[Rows, Tokens]:
    rows, tokens = zip(*(attribute.tokens(movies) for attribute in attributes), strict=True)
    return np.concatenate(rows), np.concatenate([own | np.uint64(at) << _SHIFT for at, own in enumerate(tokens)])


def are_read_as(reading: Reading, attributes: Sequence[Attribute], tokens: Tokens) -> Mask:
    return np.array([attribute.reading == reading for attribute in attributes])[_owners(tokens)]


def _hashes(texts: Iterable[str]) -> Tokens:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), np.uint64) >> np.uint64(16)


def _owners(tokens: Tokens) -> NDArray[np.int64]:
    return (tokens >> _SHIFT).view(np.int64)


def _labels(value: Value | None) -> Collection[str]:
    return dict.fromkeys(map(str.casefold, labels_of(value)))


def _words(value: Value | None) -> list[str]:
    return words_of(" ".join(labels_of(value))[:_LONGEST_TEXT])


def _stem(title: Value | None) -> list[str]:
    """What a sequel's title keeps: `toy story` of "Toy Story 2", and `godfather` of "Godfather: Part II, The"."""
    words = words_of(names_in(str(title or ""))[0].partition(":")[0])
    while len(words) > 1 and (as_digits(words[-1]).isdigit() or words[-1] in ("part", "vol")):
        words.pop()
    return [" ".join(words[:_STEM_WORDS])] if words else []


_SPLITTERS: dict[str, Callable[[Value | None], Collection[str]]] = {"labels": _labels, "words": _words, "stem": _stem}
_MEASURES: dict[str, Callable[[Value | None], float]] = {
    "number": magnitude,
    "size": lambda value: len(labels_of(value)),
}

"""From a movie's details to a sparse vector, whose inner product with another is a weighted sum of cosines."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from reelkin.base.arrays import Floats, Rows, SparseRows, Sums, offsets_of
from reelkin.base.tags import stored
from reelkin.catalog.movie import Movie, Value
from reelkin.catalog.titles import as_digits, names_in, words_of
from reelkin.catalog.values import labels_of, magnitude

Tokens = NDArray[np.uint64]  # the attribute's position in the top bits, and a hash or a bin below
Reading = Literal["labels", "words", "stem", "number"]

_SHIFT = np.uint64(48)
_LONGEST_TEXT = 2_000  # characters that are read
_STEM_WORDS = 3

# A number falls in one bin of each of these grids, so two numbers share the more bins the nearer they are.
_BINS = np.array([2, 3, 5, 8, 13, 21])
_BIN_OFFSETS = np.arange(len(_BINS)) * 0.618 % 1 + np.arange(len(_BINS)) * 64


@stored("content_attribute")
@dataclass(frozen=True)
class Attribute:
    """How to read one detail, and how much it counts."""

    name: str
    reading: Reading
    weight: float
    knots: Sums  # of a number, shape (2, n): values, and their places from 0 to 1

    def tokens(self, movies: Sequence[Movie]) -> tuple[Rows, Tokens]:
        """Each token beside the position of its movie."""
        values = [movie.title if self.name == "title" else movie.value(self.name) for movie in movies]
        if self.reading == "number":
            return self.bins(np.fromiter(map(magnitude, values), np.float64, len(values)))
        texts = list(map(_READERS[self.reading], values))
        hashes = np.fromiter(map(xxh3_64_intdigest, map(str.encode, chain.from_iterable(texts))), np.uint64)
        return np.repeat(np.arange(len(movies), dtype=np.int32), list(map(len, texts))), hashes >> np.uint64(16)

    def bins(self, numbers: Sums) -> tuple[Rows, Tokens]:
        rows = np.flatnonzero(~np.isnan(numbers)).astype(np.int32)
        bins = np.interp(numbers[rows], *self.knots)[:, None] * _BINS + _BIN_OFFSETS
        return rows.repeat(len(_BINS)), bins.ravel().astype(np.uint64)


@stored("vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    """The tokens of the build's catalog. A feature is a position among them."""

    attributes: tuple[Attribute, ...]
    fullness: Attribute  # of the whole entry: see `fullness_of`
    tokens: Tokens  # ascending
    rarities: Floats  # by token: the root of its inverse document frequency; 0 for a word that most movies have
    familiarities: Floats  # by token: log(1 + its movies) for a label, else 0
    unknown_rarity: float

    @property
    def size(self) -> int:
        """Of the features: the tokens, then the bins of fullness."""
        return len(self.tokens) + 64 * len(_BINS)

    def features(self, movies: Sequence[Movie]) -> SparseRows:
        return self.weigh(*tokens_of(self.attributes, movies), len(movies))

    def stems(self, codes: Rows) -> Rows:
        """Those of these tokens that are the stem of a title."""
        readings = np.array([attribute.reading == "stem" for attribute in self.attributes])
        return codes[readings[owners_of(self.tokens[codes])]]

    def weigh(self, rows: Rows, tokens: Tokens, count: int) -> SparseRows:
        """Each attribute's part of a row has the root of its weight for a length, less what unknown tokens take."""
        codes = np.minimum(np.searchsorted(self.tokens, tokens), len(self.tokens) - 1)
        known, owners = self.tokens[codes] == tokens, owners_of(tokens)
        parts = rows.astype(np.int64) * len(self.attributes) + owners
        rarities = np.where(known, self.rarities[codes], self.unknown_rarity)
        weights = np.array([attribute.weight for attribute in self.attributes])[owners]
        values = known * rarities * np.sqrt(weights / (np.bincount(parts, rarities**2)[parts] + 1e-30))
        rows, codes, values = rows[values > 0], codes[values > 0], values[values > 0]

        full_rows, bins = self.fullness.bins(self.fullness_of(rows, codes, count))
        rows, codes = np.append(rows, full_rows), np.append(codes, len(self.tokens) + bins.astype(np.int64))
        values = np.append(values, np.full(len(bins), np.sqrt(self.fullness.weight / len(_BINS))))
        order = np.argsort(rows, kind="stable")
        offsets = offsets_of(np.bincount(rows, minlength=count))
        return SparseRows(offsets, codes[order].astype(np.int32), values[order].astype(np.float32))

    def fullness_of(self, rows: Rows, codes: NDArray[np.int64], count: int) -> Sums:
        """Catalogs say most about the films that people know, and name familiar people and themes in them. So this is
        the sum, over attributes, of log(1 + the familiarities of the movie's labels). NaN for a movie with no token.
        """
        width = len(self.attributes)
        parts = rows.astype(np.int64) * width + owners_of(self.tokens[codes])
        sums = np.log1p(np.bincount(parts, self.familiarities[codes], count * width)).reshape(count, width)
        return np.where(np.bincount(rows, minlength=count) > 0, sums.sum(axis=1), np.nan)


def tokens_of(attributes: Sequence[Attribute], movies: Sequence[Movie]) -> tuple[Rows, Tokens]:
    rows, tokens = zip(*(attribute.tokens(movies) for attribute in attributes), strict=True)
    return np.concatenate(rows), np.concatenate([own | np.uint64(at) << _SHIFT for at, own in enumerate(tokens)])


def owners_of(tokens: Tokens) -> NDArray[np.int64]:
    """The position of each token's attribute."""
    return (tokens >> _SHIFT).astype(np.int64)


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


_READERS: dict[str, Callable[[Value | None], Collection[str]]] = {"labels": _labels, "words": _words, "stem": _stem}

"""What each movie is about, as a vector from a text model. The inner product of two tells how alike they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.catalog.encoder import TextEncoder, can_encode
from reelkin.catalog.movie import PARENT, Movie
from reelkin.catalog.terms import texts_of

_AT_ONCE = 250  # movies of one live change that are encoded, in a few seconds. The rest wait for the next build.


def text_of(movie: Movie, attributes: Sequence[str]) -> str:
    """Empty for an episode, which no list or search holds."""
    if PARENT in movie.attributes:
        return ""
    parts = [", ".join(texts_of(movie.value(name))) for name in ("genres", *attributes)]
    return ". ".join(filter(None, [movie.title, *parts]))


def digest_of(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode())


def packed(encoder: TextEncoder, text: str) -> NDArray[np.void]:
    """One record: the text's digest, and its vector as `scale * codes`, in a quarter of the memory."""
    vector = encoder.encode(text) * bool(text)
    scale = np.abs(vector).max() / 127
    record = digest_of(text), scale, np.rint(vector / (scale or 1))
    return np.array(record, [("digest", np.uint64), ("scale", np.float32), ("codes", np.int8, len(vector))])


@stored("meanings")
@dataclass(frozen=True)
class Meanings:
    """A movie with no text has zeros."""

    encoder: TextEncoder
    attributes: tuple[str, ...]  # those that were encoded after the title and the genres, the plot last
    built: NDArray[np.void]  # by movie row, from `packed`
    edited_rows: Rows  # ascending
    edited: NDArray[np.void]

    def vectors(self, rows: Rows) -> Floats:
        """Of any rows, at unit length."""
        records = self._records(rows)
        return np.asarray(records["scale"][:, None] * records["codes"], np.float32)

    def similarities(self, vector: Floats, size: int) -> Floats:
        """The inner products of the first `size` movies with it."""
        products = np.zeros(max(size, len(self.built), self.edited_rows.max(initial=0) + 1), np.float32)
        products[: len(self.built)] = _products(self.built, vector)
        products[self.edited_rows] = _products(self.edited, vector)
        return products[:size]

    def with_movies(self, movies: Mapping[int, Movie]) -> Self:
        """With these movies added or edited, by their rows in the live catalog. Calls add up."""
        texts = {row: text_of(movie, self.attributes) for row, movie in movies.items()}
        known = self._records(np.fromiter(texts, np.int32))["digest"].tolist()
        changed = [row for row, digest in zip(texts, known, strict=True) if digest != digest_of(texts[row])][-_AT_ONCE:]
        if not changed or not can_encode():
            return self
        records = np.append([packed(self.encoder, texts[row]) for row in changed], self.edited)
        rows, newest = np.unique(np.append(changed, self.edited_rows), return_index=True)
        return replace(self, edited_rows=rows.astype(np.int32), edited=records[newest])

    def _records(self, rows: Rows) -> NDArray[np.void]:
        records = np.zeros(len(rows), self.built.dtype)
        records[rows < len(self.built)] = self.built[rows[rows < len(self.built)]]
        is_edited = np.isin(rows, self.edited_rows)
        records[is_edited] = self.edited[self.edited_rows.searchsorted(rows[is_edited])]
        return records


def _products(records: NDArray[np.void], vector: Floats) -> Floats:
    table = records.view(np.int8).reshape(len(records), records.itemsize)
    return np.asarray(_code_products(table, vector) * records["scale"], np.float32)


@kernel
def _code_products(table: NDArray[np.int8], vector: Floats) -> Floats:
    """The codes end each row."""
    products = np.empty(len(table), np.float32)
    for row in range(len(table)):
        codes, total = table[row, -len(vector) :], np.float32(0)
        for at in range(len(vector)):
            total += np.float32(codes[at]) * vector[at]
        products[row] = total
    return products

"""Nearest-neighbor search over dense user vectors. The one module that imports FAISS."""

import math
from pathlib import Path
from typing import Any, NamedTuple, Self

import faiss
import numpy as np

from reelkin.arrays import Floats, Mask, Rows

EXACT_UP_TO = 2_000  # users; past this, a scan of every vector takes longer than the rest of a request
_CELLS_PER_ROOT = 1.5
_CANDIDATES = 2_000  # vectors that an approximate search compares, on average
_MIN_PROBES = 8
_TRAINING_PER_CELL = 64


class Neighbors(NamedTuple):
    """User rows, nearest first. A higher similarity is nearer."""

    users: Rows
    similarities: Floats


class VectorIndex:
    """An inner-product index whose ids are user rows."""

    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def build(cls, vectors: Floats, *, exact: bool = False, seed: int = 0) -> Self:
        """Flat when `exact` or small, else inverted lists (IVF) over spherical k-means cells."""
        count, dimensions = vectors.shape
        index: Any = faiss.IndexFlatIP(dimensions)
        if not exact and count > EXACT_UP_TO:
            cells = min(round(_CELLS_PER_ROOT * math.sqrt(count)), count // _TRAINING_PER_CELL)
            index = faiss.IndexIVFFlat(index, dimensions, cells, faiss.METRIC_INNER_PRODUCT)
            index.cp.seed, index.cp.max_points_per_centroid = seed, _TRAINING_PER_CELL
            index.train(vectors)
            index.nprobe = max(_MIN_PROBES, round(cells * _CANDIDATES / count))
        index.add(vectors)
        return cls(index)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Map the file, so that workers share its pages."""
        return cls(faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC))

    def save(self, path: Path) -> None:
        # Through a Python file, so that a full disk is an OSError.
        with path.open("wb") as file:
            faiss.write_index(self._index, faiss.PyCallbackIOWriter(file.write))

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def search(self, vector: Floats, count: int, own_row: int | None = None, erased: Mask | None = None) -> Neighbors:
        """Up to `count` users, ties by row, without `own_row` and those marked in `erased`."""
        wanted = count + 1
        while True:
            similarities, users = (found[0] for found in self._index.search(vector[None], min(wanted, len(self))))
            found = users >= 0
            kept = found & (users != own_row)
            if erased is not None:
                kept &= ~erased[users]
            if kept.sum() >= count or found.sum() < wanted:
                break
            wanted *= 2
        users, similarities = users[kept], similarities[kept]
        order = np.lexsort((users, -similarities))[:count]
        return Neighbors(users[order].astype(np.int32), similarities[order])


def search_on_one_thread() -> None:
    """Keep FAISS from starting a pool of threads for the calling thread."""
    faiss.omp_set_num_threads(1)

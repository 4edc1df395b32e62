"""Nearest-neighbor search over dense user vectors. The one module that imports FAISS."""

import math
from pathlib import Path
from typing import Any, NamedTuple, Self

import faiss
import numpy as np

from reelkin.arrays import Floats, Mask, Offsets, Rows
from reelkin.kernels import kernel

EXACT_UP_TO = 2_000  # users; past this, a scan of every vector takes longer than the rest of a request
_CELLS_PER_ROOT = 1.5
_CANDIDATES = 2_000  # vectors that an approximate search compares, on average
_MIN_PROBES = 8
_TRAINING_PER_CELL = 64
_NOBODY = np.zeros(0, np.bool_)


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
        """Flat when `exact` or small, else inverted lists (IVF) of 16-bit floats over spherical k-means cells."""
        count, dimensions = vectors.shape
        index: Any = faiss.IndexFlatIP(dimensions)
        if not exact and count > EXACT_UP_TO:
            cells = min(round(_CELLS_PER_ROOT * math.sqrt(count)), count // _TRAINING_PER_CELL)
            halves, metric = faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
            index = faiss.IndexIVFScalarQuantizer(index, dimensions, cells, halves, metric, False)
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
            faiss.write_index(self._index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]

    def __len__(self) -> int:
        return int(self._index.ntotal)

    @property
    def is_exact(self) -> bool:
        return isinstance(self._index, faiss.IndexFlat)

    def search(self, vector: Floats, count: int, own_row: int | None = None, erased: Mask | None = None) -> Neighbors:
        """Up to `count` users, ties by row, without `own_row`, those marked in `erased`, and zero vectors."""
        wanted = count + 1
        while True:
            similarities, users = self._index.search(vector[None], min(wanted, len(self)))
            barred = _NOBODY if erased is None else erased
            neighbors = Neighbors(
                *_eligible(users[0], similarities[0], count, -1 if own_row is None else own_row, barred)
            )
            if len(neighbors.users) == count or wanted >= len(self) or users[0, -1] < 0 or not vector.any():
                return neighbors
            wanted *= 2


@kernel
def _eligible(found: Offsets, closeness: Floats, count: int, own_row: int, erased: Mask) -> tuple[Rows, Floats]:
    """FAISS gives the nearest first, ties in any order, and pads with -1."""
    users, similarities, size = np.empty(len(found), np.int32), np.empty(len(found), np.float32), 0
    for at in range(len(found)):
        user = found[at]
        if user < 0 or user == own_row or closeness[at] == 0 or (len(erased) and erased[user]):
            continue
        place = size
        while place and similarities[place - 1] == closeness[at] and users[place - 1] > user:
            users[place] = users[place - 1]
            place -= 1
        users[place], similarities[size] = user, closeness[at]
        size += 1
    return users[: min(size, count)], similarities[: min(size, count)]


def search_on_one_thread() -> None:
    """Keep FAISS from starting a pool of threads for the calling thread."""
    faiss.omp_set_num_threads(1)

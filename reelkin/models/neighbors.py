"""Nearest-neighbor search over dense user vectors. The one module that imports FAISS."""

import math
from pathlib import Path
from typing import Any, NamedTuple, Self

import faiss
import numpy as np

from reelkin.base.arrays import Floats, Mask, Offsets, Rows
from reelkin.base.kernels import brief_kernel

_EXACT_UP_TO = 2_000  # users; past this, a scan of every vector takes longer than the rest of a request
_CELLS_PER_ROOT = 2
_CANDIDATES = 800  # vectors that an approximate search compares, on average
_USUAL_COUNT = 80  # a search for more neighbors compares more, in proportion
_MIN_PROBES = 6
_TRAINING_PER_CELL = 40
_NOBODY = np.zeros(0, np.bool_)
_address = faiss.swig_ptr


class Neighbors(NamedTuple):
    """User rows, nearest first. A higher similarity is nearer."""

    users: Rows
    similarities: Floats


class VectorIndex:
    """An inner-product index of unit vectors, whose ids are user rows."""

    def __init__(self, index: Any) -> None:
        self._index, self._size = index, index.ntotal

    @classmethod
    def build(cls, vectors: Floats, *, exact: bool = False, seed: int = 0) -> Self:
        """Flat when `exact` or small, else inverted lists (IVF) over spherical k-means cells, at a byte a value."""
        users = np.flatnonzero(vectors.any(axis=1))
        count, dimensions = len(users), vectors.shape[1]
        index: Any = faiss.IndexFlatIP(dimensions)
        if exact or count <= _EXACT_UP_TO:
            index.add(vectors)
            return cls(index)
        cells = min(round(_CELLS_PER_ROOT * math.sqrt(count)), count // _TRAINING_PER_CELL)
        byte, metric = faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT
        index = faiss.IndexIVFScalarQuantizer(index, dimensions, cells, byte, metric, False)
        index.cp.seed, index.cp.max_points_per_centroid = seed % 2**31, _TRAINING_PER_CELL
        index.nprobe = max(_MIN_PROBES, round(cells * _CANDIDATES / count))
        vectors = vectors if count == len(vectors) else vectors[users]
        index.train(vectors)
        index.add_with_ids(vectors, users)
        # Each search reads every cell's center, and half the bytes choose the same cells.
        centers: Any = faiss.IndexScalarQuantizer(dimensions, faiss.ScalarQuantizer.QT_fp16, metric)
        centers.add(index.quantizer.reconstruct_n(0, cells))
        index.quantizer, index.own_fields = centers, True
        centers.this.disown()
        return cls(index)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Map the file, so that workers share its pages."""
        return cls(faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC))

    def save(self, path: Path) -> None:
        # Through a Python file, so that a full disk is an OSError.
        with path.open("wb") as file:
            faiss.write_index(self._index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]

    @property
    def is_exact(self) -> bool:
        return isinstance(self._index, faiss.IndexFlat)

    def search(self, vector: Floats, count: int, own_row: int | None = None, erased: Mask | None = None) -> Neighbors:
        """Up to `count` users, without `own_row`, those marked in `erased`, and zero vectors."""
        index, wanted = self._index, count + 1
        own, barred = -1 if own_row is None else own_row, _NOBODY if erased is None else erased
        while True:
            wider = None
            if wanted > _USUAL_COUNT and not self.is_exact:
                wider = faiss.SearchParametersIVF()
                wider.nprobe = index.nprobe * wanted // _USUAL_COUNT
            size = min(wanted, self._size)
            similarities, users = np.empty(size, np.float32), np.empty(size, np.int64)
            # Without the checks of `search`, which add a tenth.
            index.search_c(1, _address(vector), size, _address(similarities), _address(users), wider)
            neighbors = Neighbors(*_eligible(users, similarities, count, own, barred))
            if len(neighbors.users) == count or wanted >= self._size or similarities[-1] == 0:
                return neighbors
            wanted *= 2


@brief_kernel
def _eligible(found: Offsets, similarities: Floats, count: int, own_row: int, erased: Mask) -> tuple[Rows, Floats]:
    """FAISS pads with -1, and rounding can carry a product past 1."""
    users, size = np.empty(count, np.int32), 0
    for at, user in enumerate(found):
        if size < count and user >= 0 and user != own_row and similarities[at] and not (len(erased) and erased[user]):
            users[size], similarities[size] = user, min(similarities[at], np.float32(1))
            size += 1
    return users[:size], similarities[:size]


def search_on_one_thread() -> None:
    """Keep FAISS from starting a pool of threads for the calling thread."""
    faiss.omp_set_num_threads(1)

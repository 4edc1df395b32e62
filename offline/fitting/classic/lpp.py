"""Locality Preserving Projections (He and Niyogi, 2003): directions along which near users stay near."""

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array, diags_array

from offline.compute.executor import Executor, one_blas_thread, shards
from reelkin.base.arrays import Floats, Offsets, Rows, SparseRows
from reelkin.base.kernels import kernel
from reelkin.data.ratings import Ratings
from reelkin.models.classic.projected import project
from reelkin.models.classic.sparse import Doubles, SparseVectors, add_products
from reelkin.models.classic.weights import heaviest

Matrix = csr_array[np.float32]

_JOINED = 10  # nearest users that each user is joined to
_SORTING_COST = 30  # of one user, in looks at one user
_RANK_PER_DIMENSION = 4
_MIN_RANK = 200
_POWER_STEPS = 3
_NULL = 1e-5  # of the largest eigenvalue of X'DX: a direction below this holds only rounding error
_COLUMNS = 64


def fit_lpp(ratings: Ratings, values: Floats, dimensions: int, seed: int, executor: Executor) -> tuple[Floats, Floats]:
    """The projection A, (movies, at most `dimensions`), and every user's projected vector. One value per rating.

    A holds the unit-length eigenvectors of least lambda in (X'LX) a = lambda (X'DX) a, where X has the users' rows at
    unit length, W weighs the edges between near users, D holds W's row sums, and L = D - W.
    """
    rows = SparseRows(ratings.offsets, ratings.movies, values)
    vectors = SparseVectors.of(ratings.by_movie(values), ratings.user_count, ratings.movie_count)
    graph = _graph(rows, vectors, executor)
    scales = np.divide(1, vectors.lengths, out=np.zeros(len(rows)), where=vectors.lengths > 0).astype(np.float32)
    unit_values = values * np.repeat(scales, np.diff(rows.offsets))
    unit_rows = csr_array((unit_values, rows.columns, rows.offsets), (len(rows), ratings.movie_count))
    with one_blas_thread():
        projection = _solve(unit_rows, graph, dimensions, seed)
    projected = np.empty((len(rows), projection.shape[1]), np.float32)
    for user in range(len(rows)):
        projected[user] = project(projection, *rows.row(user))
    return projection, projected


def _graph(rows: SparseRows, vectors: SparseVectors, executor: Executor) -> Matrix:
    """W = exp(-distance^2 / t), where t is the edges' mean of distance^2. Unit rows are 2 - 2 cosine apart, squared."""
    found = executor.map(_nearest, shards(rows.offsets), executor.share(rows), executor.share(vectors))
    others, cosines = map(np.concatenate, zip(*found, strict=True))
    joined = cosines > 0
    directed = csr_array((cosines[joined], (joined.nonzero()[0], others[joined])), (len(rows), len(rows)))
    graph: Matrix = directed.maximum(directed.T)
    squared = np.maximum(2 - 2 * graph.data, 0)
    graph.data = np.exp(-squared / squared.mean()) if squared.any() else np.ones_like(squared)
    return graph


def _nearest(span: range, rows: SparseRows, vectors: SparseVectors) -> tuple[Rows, Floats]:
    index = vectors.by_movie
    return _search(
        (span.start, span.stop),
        (rows.offsets, rows.columns, rows.values),
        (index.offsets, index.columns, index.values),
        vectors.lengths,
    )


@kernel
def _search(
    span: tuple[int, int], rows: tuple[Offsets, Rows, Floats], index: tuple[Offsets, Rows, Floats], lengths: Doubles
) -> tuple[Rows, Floats]:
    """Shape (span, _JOINED): each user's nearest others and the cosines, which are 0 where there are too few."""
    (start, stop), (offsets, movies, values) = span, rows
    others, cosines = np.zeros((stop - start, _JOINED), np.int32), np.zeros((stop - start, _JOINED), np.float32)
    products, everyone = np.zeros(len(lengths), np.float32), np.arange(len(lengths), dtype=np.int32)
    scales = np.where(lengths > 0, 1 / lengths, 0)
    for user in range(start, stop):
        own = slice(offsets[user], offsets[user + 1])
        add_products(*index, movies[own], values[own], 0.0, products)
        products[user] = 0
        candidates = _candidates(index[0], index[1], movies[own], everyone)
        theirs = np.empty(len(candidates), np.float32)
        for at, other in enumerate(candidates):
            theirs[at], products[other] = products[other] * scales[other] * scales[user], 0
        nearest = heaviest(theirs, _JOINED)
        others[user - start, : len(nearest)] = candidates[nearest]
        cosines[user - start, : len(nearest)] = theirs[nearest]
    return others, cosines


@kernel
def _candidates(offsets: Offsets, users: Rows, movies: Rows, everyone: Rows) -> Rows:
    """Ascending: those who share a movie, perhaps repeated; or everyone, where that is quicker than sorting them."""
    count = (offsets[movies + 1] - offsets[movies]).sum()
    if count * _SORTING_COST > len(everyone):
        return everyone
    sharing, end = np.empty(count, np.int32), 0
    for movie in movies:
        start, end = end, end + offsets[movie + 1] - offsets[movie]
        sharing[start:end] = users[offsets[movie] : offsets[movie + 1]]
    return np.sort(sharing)


def _solve(rows: Matrix, graph: Matrix, dimensions: int, seed: int) -> Floats:
    """Solve within the leading singular directions of sqrt(D) X, found by subspace iteration.

    X'DX is singular outside its range, and its weakest directions belong to a few users of rare movies, who would take
    every small lambda. In a basis B with B'X'DXB = I, the least lambda are the largest eigenvalues of B'X'WXB.
    """
    degrees = csr_array(diags_array(graph.sum(axis=1)))
    rank = min(max(_RANK_PER_DIMENSION * dimensions, _MIN_RANK), *rows.shape)
    basis = np.random.default_rng(seed).standard_normal((rows.shape[1], rank), np.float32)
    for _ in range(_POWER_STEPS):
        basis = scipy.linalg.qr(_times_gram(rows, degrees, basis), overwrite_a=True, mode="economic")[0]
    strengths, directions = np.linalg.eigh(basis.T @ _times_gram(rows, degrees, basis))
    kept = strengths > _NULL * strengths[-1]
    if not kept.any():
        return np.zeros((rows.shape[1], 1), np.float32)
    basis = basis @ (directions[:, kept] / np.sqrt(strengths[kept]))
    solutions = np.linalg.eigh(basis.T @ _times_gram(rows, graph, basis))[1]
    projection = basis @ solutions[:, ::-1][:, :dimensions]
    return np.ascontiguousarray(projection / np.linalg.norm(projection, axis=0), np.float32)


def _times_gram(rows: Matrix, middle: Matrix, basis: Floats) -> Floats:
    """X' `middle` X `basis`, a few columns at a time, so that no table of users by the whole basis is held."""
    product = np.empty(basis.shape, np.float32, order="F")
    for start in range(0, basis.shape[1], _COLUMNS):
        columns = slice(start, start + _COLUMNS)
        product[:, columns] = rows.T @ (middle @ (rows @ basis[:, columns]))
    return product

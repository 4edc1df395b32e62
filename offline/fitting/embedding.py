"""A vector for each movie, from who watched it: a randomized SVD of the watch matrix."""

import operator
from functools import reduce
from typing import NamedTuple

import numpy as np

from offline.compute.executor import Executor, one_blas_thread, shards
from offline.compute.memory import aligned, aligned_zeros
from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.simd import column_blocks, filled, load, store
from reelkin.data.ratings import Ratings

MOST_DIMENSIONS = 128
_POPULARITY_POWER = -0.25
_EXTRA_DIMENSIONS = 16
_PASSES = 4
_SOFTENING_RANK = 10
_THIN_AUDIENCE = 10


class Embedding(NamedTuple):
    projection: Floats  # (movies, dimensions): a user's vector is the normalized sum of their movies' rows
    movie_vectors: Floats  # the same directions, with a length that nears 1 as a movie's audience grows
    watchers: Offsets  # how many each movie has
    loadings: Floats  # the way back: that sum times a movie's row is about the chance that the user has watched it


def usual_dimensions(ratings: Ratings) -> int:
    """Small data gets fewer, since past a point they hold only noise."""
    return min(max(round(len(ratings) ** 0.5 / 6), 4), MOST_DIMENSIONS)


def fit_embedding(ratings: Ratings, dimensions: int, seed: int, executor: Executor) -> Embedding:
    """X is binary, with columns weighted by popularity^-0.25 and rows normalized. Subspace iteration finds the top
    eigenvectors of X'X, and each is scaled by 1 / sqrt(its eigenvalue + the 10th largest), which evens them out
    without letting noise in the smallest count as much as the rest.
    """
    counts = ratings.watch_counts()
    weights = (np.maximum(counts, 1) ** _POPULARITY_POWER * (counts > 0)).astype(np.float32)[:, None]
    width, spans = min(dimensions + _EXTRA_DIMENSIONS, ratings.movie_count), shards(ratings.offsets)
    product = np.random.default_rng(seed).standard_normal((ratings.movie_count, width), np.float32)
    basis, watched = np.zeros_like(product), np.flatnonzero(counts)  # often a small part of the catalog
    with one_blas_thread():
        for _ in range(_PASSES):
            basis[watched] = _orthonormal(product[watched])
            weighted = weights * basis
            parts = executor.map(_shard_product, spans, ratings, weights[:, 0] ** 2, aligned(column_blocks(weighted)))
            product = weights * np.hstack(list(reduce(operator.iadd, parts)))[:, :width]
        values, rotation = np.linalg.eigh((basis.T @ product).astype(np.float64))
    values, rotation = np.maximum(values[::-1][:dimensions], 0), rotation[:, ::-1][:, :dimensions]
    strengths = (values + values[:_SOFTENING_RANK][-1] + 1e-3 * values[0] + 1e-12).astype(np.float32)
    projection = weighted @ (rotation / np.sqrt(strengths)).astype(np.float32)
    loadings = projection * strengths / np.maximum(weights, 1e-9) ** 2
    trust = np.sqrt(counts / (counts + _THIN_AUDIENCE)) / np.maximum(np.linalg.norm(projection, axis=1), 1e-20)
    return Embedding(projection, projection * trust.astype(np.float32)[:, None], counts, loadings)


def _orthonormal(columns: Floats) -> Floats:
    """A basis of their span, with zero columns where the rank falls short. Far quicker than QR on a tall matrix."""
    exact = columns.astype(np.float64)
    values, rotation = np.linalg.eigh(exact.T @ exact)
    scale = (values > 1e-10 * values[-1]) / np.sqrt(np.maximum(values, 1e-30))
    basis: Floats = (exact @ (rotation * scale)).astype(np.float32)
    return basis


def _shard_product(users: range, ratings: Ratings, squared_weights: Floats, blocks: Floats) -> Floats:
    products = aligned_zeros(blocks.shape)
    for block, product in zip(blocks, products, strict=True):
        _add_product(ratings.offsets[users.start : users.stop + 1], ratings.movies, squared_weights, block, product)
    return products


@kernel
def _add_product(offsets: Offsets, movies: Rows, squared_weights: Floats, block: Floats, product: Floats) -> None:
    for user in range(len(offsets) - 1):
        total, squared_norm = filled(0), 1e-20
        for at in range(offsets[user], offsets[user + 1]):
            total += load(block, movies[at])
            squared_norm += squared_weights[movies[at]]
        total = total / squared_norm
        for at in range(offsets[user], offsets[user + 1]):
            store(product, movies[at], load(product, movies[at]) + total)

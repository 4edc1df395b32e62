"""Finds the attributes that say nothing of who watches a movie, such as licence regions and fees."""

import numpy as np
from scipy.sparse import csr_array

from reelkin.base.arrays import Floats, SparseRows, Sums
from reelkin.catalog.movie import RESERVED_NAMES
from reelkin.models.content.features import Vocabulary

_MOST_MOVIES, _FEWEST_WATCHERS, _DIMENSIONS = 4_000, 3, 32
_SHUFFLES = 20
_SURE = 4.0  # standard deviations
_SLIGHT = 0.03  # a mean cosine


def idle_attributes(vocabulary: Vocabulary, vectors: SparseRows, movie_vectors: Floats, watchers: Floats) -> set[str]:
    """Those whose shared values make two audiences no more alike than chance does, once genres and years are known.

    Chance is what the audiences give when they are shuffled among the movies. An attribute counts for as long as the
    ratings are too few to rule out more than a slight effect.
    """
    rows = np.argsort(-watchers, kind="stable")[: min(_MOST_MOVIES, np.count_nonzero(watchers >= _FEWEST_WATCHERS))]
    table = csr_array((vectors.values, vectors.columns, vectors.offsets), (len(vectors), len(vocabulary.tokens)))[rows]
    owners = vocabulary.owners(np.arange(len(vocabulary.tokens), dtype=np.int32))
    parts = {one.name: table[:, owners == at] for at, one in enumerate(vocabulary.attributes) if one.reading != "size"}
    if not len(rows) or parts.keys() <= RESERVED_NAMES:
        return set()

    audiences = _unit(movie_vectors[rows, :_DIMENSIONS].astype(np.float64))
    known = np.hstack(
        [np.ones((len(rows), 1)), *(parts[name].toarray() for name in ("genres", "year") if name in parts)]
    )
    audiences -= known @ np.linalg.lstsq(known, audiences)[0]
    idle = set()
    for name in parts.keys() - RESERVED_NAMES:
        real, rng = _likeness(parts[name], audiences), np.random.default_rng(0)
        chance = [_likeness(parts[name], rng.permutation(audiences)) for _ in range(_SHUFFLES)]
        if real - np.mean(chance) <= _SURE * np.std(chance) < _SLIGHT:
            idle.add(name)
    return idle


def _likeness(values: csr_array, audiences: Sums) -> float:
    """The mean inner product of two movies' audiences, weighted by that of their values. NaN if no two share one."""
    own = values.power(2).sum(axis=1)
    pairs = np.square(values.sum(axis=0)).sum() - own.sum()
    total = np.square(values.T @ audiences).sum() - own @ np.square(audiences).sum(axis=1)
    return float(total / pairs) if pairs > 1e-3 * own.sum() else np.nan


def _unit(vectors: Sums) -> Sums:
    unit: Sums = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return unit

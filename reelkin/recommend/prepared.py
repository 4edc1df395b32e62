"""The candidates and features that the build found for stored users, and the form in which it keeps them."""

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.kernels import brief_kernel
from reelkin.models.ranker.space import Codes, LearnedSpace, Sources
from reelkin.recommend.sources.source import Pool

_UNITS = 2_048  # of a code, for a feature of 1


@brief_kernel
def encode(features: Floats) -> Codes:
    """Two bytes for the signed square root of each, with a row for each movie."""
    codes = np.empty((features.shape[1], len(features)), np.int16)
    for feature in range(len(features)):
        for at in range(features.shape[1]):
            codes[at, feature] = _code(features[feature, at])
    return codes


def propose(space: LearnedSpace, slot: int, pool: Pool, reach: int) -> float:
    """Takes the first that are free. Returns their share of what was wanted."""
    assert space.prepared is not None
    start, count, table = pool.size, reach * space.prepared.usual_count, space.prepared
    found = pool.free, pool.movies, pool.sources
    pool.size, pool.is_spent = _take(table.movies[slot], table.sources[slot], *found, start, start + count)
    return 1 if pool.is_spent else (pool.size - start) / count


def features(space: LearnedSpace, slot: int, movies: Rows, out: Floats) -> Rows:
    """Writes those of `movies` that were prepared, and returns the positions of the others."""
    assert space.prepared is not None
    missing = np.empty(len(movies), np.int32)
    return missing[: _look_up(space.prepared.movies[slot], space.prepared.codes[slot], movies, out, missing)]


@brief_kernel
def round_off(features: Floats) -> None:
    """To what their codes would give, so that an answer is the same whether or not it was prepared."""
    for feature in range(len(features)):
        for at in range(features.shape[1]):
            features[feature, at] = _value(_code(features[feature, at]))


@brief_kernel
def _code(value: float) -> int:
    root = min(np.sqrt(abs(value)) * np.float32(_UNITS) + np.float32(0.5), np.float32(2**15 - 1))
    return np.int32(np.copysign(root, value))  # type: ignore[return-value]


@brief_kernel
def _value(code: int) -> float:
    root = np.float32(code) * np.float32(1 / _UNITS)
    return root * abs(root)  # type: ignore[return-value]


@brief_kernel
def _take(
    stored: Rows, stored_sources: Sources, free: Mask, movies: Rows, sources: Sources, size: int, stop: int
) -> tuple[int, bool]:
    """Also returns whether the sources had run dry."""
    for place, movie in enumerate(stored[: len(stored_sources)]):
        if size == stop or movie < 0:
            return size, size < stop
        if free[movie]:
            free[movie], movies[size], sources[size] = False, movie, stored_sources[place]
            size += 1
    return size, False


@brief_kernel
def _look_up(stored: Rows, codes: Codes, movies: Rows, out: Floats, missing: Rows) -> int:
    size = 0
    for at in range(len(movies)):
        place = np.int32(-1)
        for other in range(len(stored)):
            place = max(place, np.int32(other) if stored[other] == movies[at] else np.int32(-1))
        if place >= 0:
            for feature in range(len(out)):
                out[feature, at] = _value(codes[place, feature])
        else:
            missing[size] = at
            size += 1
    return size

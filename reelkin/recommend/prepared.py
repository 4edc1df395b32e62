"""The candidates and features that the build found for stored users, and the form in which it keeps them."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.kernels import brief_kernel
from reelkin.models.ranker.space import Codes, LearnedSpace
from reelkin.recommend.sources.source import Pool

_UNITS = 2_048  # of a code, for a feature of 1


def encode(features: Floats) -> Codes:
    """Two bytes for the signed square root of each, with a row for each movie."""
    codes = np.empty(features.shape[::-1], np.int16)
    _encode(features, codes)
    return codes


def candidates(space: LearnedSpace, slot: int, pool: Pool, reach: int) -> tuple[Rows, Rows] | None:
    """The first that are free, and their sources. None if a filter or an earlier step has left under half enough."""
    assert space.prepared is not None
    sources, count = space.prepared.sources[slot], reach * space.prepared.usual_count
    movies = space.prepared.movies[slot, : len(sources)]
    places = pool.free.take(movies).nonzero()[0][:count]
    has_all = movies.item(-1) < 0  # the sources ran dry
    if 2 * len(places) < count and not has_all:
        return None
    pool.is_spent = has_all and len(places) < count
    return pool.take(movies.take(places), count), sources.take(places)


def features(space: LearnedSpace, slot: int, movies: Rows, out: Floats) -> Rows:
    """Writes those of `movies` that were prepared, and returns the positions of the others."""
    assert space.prepared is not None
    missing = np.empty(len(movies), np.int32)
    return missing[: _look_up(space.prepared.movies[slot], space.prepared.codes[slot], movies, out, missing)]


@brief_kernel
def decode(codes: Codes, out: Floats) -> None:
    for feature in range(len(out)):
        for at in range(len(codes)):
            out[feature, at] = _value(codes[at, feature])


@brief_kernel
def _value(code: int) -> float:
    root = np.float32(code) * np.float32(1 / _UNITS)
    return root * abs(root)  # type: ignore[return-value]


@brief_kernel
def _encode(features: Floats, codes: Codes) -> None:
    for feature in range(len(features)):
        for at in range(len(codes)):
            root = min(
                np.sqrt(abs(features[feature, at])) * np.float32(_UNITS) + np.float32(0.5), np.float32(2**15 - 1)
            )
            codes[at, feature] = np.int32(np.copysign(root, features[feature, at]))


@brief_kernel
def _look_up(stored: Rows, codes: Codes, movies: Rows, out: Floats, missing: Rows) -> int:
    """Most come in their stored order, so each search starts where the last one ended."""
    size = place = 0
    for at in range(len(movies)):
        for _ in range(len(stored)):
            if stored[place] == movies[at]:
                break
            place = place + 1 if place + 1 < len(stored) else 0
        if stored[place] == movies[at]:
            for feature in range(len(out)):
                out[feature, at] = _value(codes[place, feature])
        else:
            missing[size] = at
            size += 1
    return size

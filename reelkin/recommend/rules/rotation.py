"""Chance that is the same for one user and one seed, so that a page changes from day to day and holds within one."""

import time
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from reelkin.base.arrays import Floats, Rows
from reelkin.base.ids import IdMap
from reelkin.base.kernels import brief_kernel
from reelkin.catalog.live import LiveCatalog
from reelkin.recommend.rules.factors import Factors

Choice = TypeVar("Choice")

_SCORE_NOISE, _RANK_NOISE = 0.2, 3.0  # scales of Gumbel noise at a rotation of 1: on log scores, and on log ranks
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_NO_HASHES = np.empty(0, np.uint64)


def seed_of(user: str | None, seed: str | None, now: float) -> str:
    """By default it goes by the date, in UTC."""
    return f"{user or ''}\n{time.strftime('%Y-%m-%d', time.gmtime(now)) if seed is None else seed}"


def by_rotation(catalog: LiveCatalog, built: IdMap, rotation: float, seed: str) -> Factors:
    """It goes by each movie's id, so a new build does not reshuffle the day."""
    hashes, salt = catalog.derived(_hashes, "movie", given=(built,)), _salt(seed)
    return lambda movies: _noise(hashes, salt, _SCORE_NOISE * rotation, movies)


def rotated(choices: Sequence[Choice], rotation: float, seed: str) -> list[Choice]:
    """In a new order, in which the earlier are likelier to lead."""
    if not rotation or len(choices) < 2:
        return list(choices)
    ranks = np.arange(len(choices), dtype=np.int32)
    lateness = (ranks + 2) / _noise(_NO_HASHES, _salt(seed), _RANK_NOISE * rotation, ranks)
    return [choices[rank] for rank in lateness.argsort().tolist()]


def _salt(seed: str) -> np.uint64:
    return np.uint64(xxh3_64_intdigest(seed.encode()))


def _hashes(_catalog: LiveCatalog, built: IdMap) -> NDArray[np.uint64]:
    return np.fromiter((xxh3_64_intdigest(movie.encode()) for movie in built), np.uint64, len(built))


@brief_kernel
def _noise(hashes: NDArray[np.uint64], salt: np.uint64, scale: float, movies: Rows) -> Floats:
    """exp(scale * Gumbel noise). A movie that was added since the build goes by its row."""
    factors = np.empty(len(movies), np.float32)
    for at, movie in enumerate(movies):
        mixed = ((hashes[movie] if movie < len(hashes) else np.uint64(movie)) ^ salt) * _MIXER
        mixed = (mixed ^ (mixed >> np.uint64(32))) * _MIXER
        factors[at] = (-np.log(((mixed >> np.uint64(40)) + 0.5) / 2**24)) ** -scale
    return factors

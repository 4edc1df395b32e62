"""A stated taste: whether the viewer came for one genre. It speaks where there are too few ratings to know.

Such a viewer's movies are of that genre with a chance of `genre_purity`, and anyone else's at the genre's share of all
watches. Bayes' rule gives the chance of each genre, and from that how much likelier each movie has become.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Rows, Times
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.models.config import RankerConfig

LONGEST = 24  # a longer history speaks for itself
MOST = 63

Bits = NDArray[np.int64]

_STATEMENT = 3  # fewer movies than this seldom state a genre
_LEAST_CHANCE = 0.02
_LEAST_SHARE = 0.005


@stored("genres")
class Genres(NamedTuple):
    bits: Bits  # by movie row: one for each genre
    shares: Floats  # by genre: of all watches or of recent ones, whichever is higher

    @classmethod
    def of(cls, bits: Bits, count: int, *watches: Floats) -> Self:
        shares = [
            max(some[bits >> genre & 1 > 0].sum() / (some.sum() or 1) for some in watches) for genre in range(count)
        ]
        return cls(bits, np.maximum(shares, _LEAST_SHARE, dtype=np.float32))

    def with_movies(self, bits: Mapping[int, int]) -> Self:
        grown = np.pad(self.bits, (0, max(max(bits) + 1 - len(self.bits), 0)))
        grown[list(bits)] = list(bits.values())
        return self._replace(bits=grown)


def bits_of(genres: Iterable[str], names: tuple[str, ...]) -> int:
    """`names` are in lower case."""
    return sum({1 << names.index(name) for name in map(str.casefold, genres) if name in names})


@kernel
def genre_chances(config: RankerConfig, signal: Genres, movies: Rows, times: Times, weights: Floats) -> Floats:
    """By genre, the chance that the viewer came for it. A movie counts as far as they liked it. One that they disliked
    counts against its own genres, and says nothing of the others.
    """
    bits, shares = signal
    chances, total = np.zeros(len(shares), np.float32), 1.0
    if len(movies) > LONGEST:
        return chances
    prior = config.diary_genre_prior if times[-1] - times[0] > config.active_seconds else config.genre_prior
    prior *= min(len(movies) / _STATEMENT, 1.0) ** 2
    for genre in range(len(shares)):
        held = missed = 0.0
        for at in range(len(movies)):
            if movies[at] < len(bits) and bits[movies[at]]:
                holds = bits[movies[at]] >> genre & 1
                held += holds * max(weights[at], 0) ** 2
                missed += min(abs(weights[at]), 1) * (holds == (weights[at] < 0))
        if held and shares[genre] < config.genre_purity:
            evidence = held * np.log(config.genre_purity / shares[genre])
            evidence += missed * np.log((1 - config.genre_purity) / (1 - shares[genre]))
            chances[genre] = prior * np.exp(min(evidence, 60.0))
            total += chances[genre]
    for genre in range(len(shares)):
        chances[genre] = chances[genre] / total if chances[genre] > _LEAST_CHANCE * total else 0
    return chances


@kernel
def genre_factors(config: RankerConfig, signal: Genres, chances: Floats, movies: Rows) -> Floats:
    """How many times likelier the stated taste makes each movie."""
    bits, shares = signal
    factors, rest = np.zeros(len(movies), np.float32), 1.0
    for genre in range(len(chances)):
        if chances[genre]:
            inside = chances[genre] * config.genre_purity / shares[genre]
            outside = chances[genre] * (1 - config.genre_purity) / (1 - shares[genre])
            rest -= chances[genre]
            for at in range(len(movies)):
                factors[at] += inside if movies[at] < len(bits) and bits[movies[at]] >> genre & 1 else outside
    for at in range(len(movies)):
        factors[at] += max(rest, 0)
    return factors

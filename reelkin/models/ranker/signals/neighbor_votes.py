"""What the viewer's nearest neighbors watched."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.data.ratings import Ratings
from reelkin.models.votes import add_votes

FEATURES = ("votes", "near_votes")


@stored("neighbor_votes")
class NeighborVotes(NamedTuple):
    """Every stored user's watches."""

    offsets: Offsets
    places: NDArray[Any]  # two bytes each, unless the catalog is too wide for that

    @classmethod
    def of(cls, watches: Ratings, places: Rows) -> Self:
        narrow = places.astype(np.uint16 if places.max() < 2**16 else np.int32)
        return cls(watches.offsets, narrow[watches.movies])


@kernel
def vote(signal: NeighborVotes, users: Rows, similarities: Floats, nearest: int, size: int) -> tuple[Floats, Floats]:
    """For each of `size` places, the votes of all, and of the `nearest`.

    A neighbor weighs similarity^2 / sqrt(their history's length), and all sum to 1.
    """
    offsets, places = signal
    shares, total = np.empty(len(users), np.float32), 1e-30
    for at in range(len(users)):
        shares[at] = max(similarities[at], 0) ** 2 / np.sqrt(offsets[users[at] + 1] - offsets[users[at]])
        total += shares[at]
    for at in range(len(users)):
        shares[at] /= total
    near, votes = np.zeros(size, np.float32), np.empty(size, np.float32)
    add_votes(offsets, places, users[:nearest], shares[:nearest], near)
    for place in range(size):
        votes[place] = near[place]
    add_votes(offsets, places, users[nearest:], shares[nearest:], votes)
    return votes, near

"""What the viewer's nearest neighbors watched."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.models.votes import add_votes

FEATURES = ("votes", "near_votes")


@stored("neighbor_votes")
class NeighborVotes(NamedTuple):
    """Every stored user's watches."""

    offsets: Offsets
    movies: Rows


@kernel
def vote(signal: NeighborVotes, users: Rows, similarities: Floats, nearest: int, movie_count: int) -> Floats:
    """Shape (2, movies): those of the `nearest`, and of the rest.

    A neighbor weighs similarity^2 / sqrt(their history's length), and all sum to 1.
    """
    offsets, movies = signal
    shares, total = np.empty(len(users), np.float32), 1e-30
    for at in range(len(users)):
        shares[at] = max(similarities[at], 0) ** 2 / np.sqrt(offsets[users[at] + 1] - offsets[users[at]])
        total += shares[at]
    for at in range(len(users)):
        shares[at] /= total
    votes = np.zeros((2, movie_count), np.float32)
    add_votes(offsets, movies, users[:nearest], shares[:nearest], votes[0])
    add_votes(offsets, movies, users[nearest:], shares[nearest:], votes[1])
    return votes

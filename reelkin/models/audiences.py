"""Who watched each movie, and which movies share an audience."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reelkin.base.arrays import NO_ROWS, Floats, Offsets, Rows, offsets_of
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.data.ratings import Ratings
from reelkin.models.votes import add_votes, count_votes

_SAMPLE = 400
_THIN_AUDIENCE = 10
_FAME = 0.12


@stored("audiences")
@dataclass(frozen=True)
class Audiences:
    """An even sample of each movie's watchers. A watcher weighs 1 / sqrt(their history's length)."""

    user_offsets: Offsets  # with `movies`, what each user watched
    movies: Rows
    offsets: Offsets
    watchers: Rows
    user_weights: Floats
    chances: Floats  # by movie row: the share of its vote that it would get from watchers drawn at random
    scales: Floats  # by movie row: 1 / sqrt(its audience + 10)
    renown: Floats  # by movie row: from 1, growing slowly with its audience

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        """`ratings` hold only watches."""
        counts, lengths = ratings.watch_counts(), np.diff(ratings.offsets)
        offsets = offsets_of(np.minimum(counts, _SAMPLE))
        weights = (np.maximum(lengths, 1) ** -0.5).astype(np.float32)
        everyone = np.arange(ratings.user_count, dtype=np.int32)
        chances = count_votes(ratings, everyone, weights) / weights[lengths > 0].sum()
        scales = ((counts + _THIN_AUDIENCE) ** -0.5).astype(np.float32)
        renown = ((1 + counts / 2) ** _FAME).astype(np.float32)
        watchers = _sample(ratings.offsets, ratings.movies, counts, offsets)
        return cls(ratings.offsets, ratings.movies, offsets, watchers, weights, chances, scales, renown)

    def size(self, movie_row: int) -> int:
        """Of the sample."""
        return len(self._watchers(movie_row))

    def overlaps(self, movie_row: int) -> bool:
        """Whether a watcher of it has watched anything else."""
        return bool((self.user_weights[self._watchers(movie_row)] < 1).any())

    def likeness(self, movie_row: int) -> Floats:
        """For every movie, a cosine of the two audiences less what chance would give. Empty if it has no audience."""
        watchers = self._watchers(movie_row)
        if not len(watchers):
            return self.scales[:0]
        weights, shares = self.user_weights[watchers], np.zeros(len(self.scales), np.float32)
        add_votes(self.user_offsets, self.movies, watchers, weights / weights.sum(), shares)
        shares -= self.chances
        shares *= self.scales
        shares /= self.scales[movie_row]
        return shares

    def _watchers(self, movie_row: int) -> Rows:
        known = movie_row < len(self.scales)
        return self.watchers[self.offsets[movie_row] : self.offsets[movie_row + 1]] if known else NO_ROWS


@kernel
def _sample(user_offsets: Offsets, movies: Rows, counts: Offsets, offsets: Offsets) -> Rows:
    watchers, met = np.empty(offsets[-1], np.int32), np.zeros(len(counts), np.int64)
    for user in range(len(user_offsets) - 1):
        for movie in movies[user_offsets[user] : user_offsets[user + 1]]:
            # Each place keeps the last of the watchers that fall on it.
            place = met[movie] * (offsets[movie + 1] - offsets[movie]) // counts[movie]
            watchers[offsets[movie] + place] = user
            met[movie] += 1
    return watchers

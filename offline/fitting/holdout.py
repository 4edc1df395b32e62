"""Ways to hold ratings out, and to score a list against them. The build's validation and `evaluate` share them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.data.changes import RatingChanges
from reelkin.data.ratings import Ratings
from reelkin.models.space import Viewer

LIST_LENGTH = 10
NEXT_MOVIES = 5
DISCOUNTS = 1 / np.log2(np.arange(LIST_LENGTH) + 2)

_SHORTEST_LIVE_HISTORY = 3
_MOMENTS_PER_USER = 3


class Case(NamedTuple):
    """One question: which movies will this viewer watch?"""

    viewer: Viewer
    targets: Rows


class HeldRatings(NamedTuple):
    """Ratings to predict, grouped by user."""

    users: Rows
    movies: Rows
    stars: Floats

    def by_user(self) -> Iterator[tuple[int, Rows]]:
        """Each user with their movies, in the order of `stars`."""
        users, starts = np.unique(self.users, return_index=True)
        return zip(users.tolist(), np.split(self.movies, starts[1:]), strict=True)


def hold_out_random(
    ratings: Ratings, rng: np.random.Generator, max_cases: int, *, everyone: bool = True
) -> tuple[Ratings, list[Case]]:
    """Hold out a random fifth of a user's movies: of `everyone`, or only of those asked. Training is undated."""
    lengths = np.diff(ratings.offsets)
    users = rng.permutation(np.flatnonzero(lengths >= 5))
    kept = np.ones(len(ratings), np.bool_)
    targets: list[Rows] = []
    for user in users if everyone else users[:max_cases]:
        held = ratings.offsets[user] + rng.permutation(lengths[user])[: lengths[user] // 5]
        kept[held] = False
        if len(targets) < max_cases:
            targets.append(ratings.movies[held])
    train = ratings.undated().keep(kept)
    return train, [Case(stored_viewer(train, user), held) for user, held in zip(users, targets, strict=False)]


def cut_in_time(
    ratings: Ratings, rng: np.random.Generator, max_cases: int, share: float = 0.9
) -> tuple[Ratings, list[Case], list[Case]]:
    """Train on the `share` of ratings before one instant. Returns training ratings, returning cases and live cases.

    Returning: a user known at the cut comes back, long after it. Live: at some moment after the cut, a user brings
    all that they have watched so far. Either way the targets are the next five movies.
    """
    assert ratings.times is not None
    before = ~(ratings.times > time_quantile(ratings, share))
    train = ratings.keep(before)
    known = np.diff(train.offsets)
    later = np.diff(ratings.offsets) - known

    returning = [
        Case(stored_viewer(train, user), ratings.history(user).movies[known[user] :][:NEXT_MOVIES])
        for user in rng.permutation(np.flatnonzero((known > 0) & (later > 0)))[:max_cases]
    ]
    live: list[Case] = []
    for user in rng.permutation(np.flatnonzero(later)):
        history = ratings.history(user)
        moments = np.arange(max(int(known[user]), _SHORTEST_LIVE_HISTORY), len(history.movies))
        for at in rng.permutation(moments)[:_MOMENTS_PER_USER]:
            so_far = history.keep(slice(at))
            live.append(Case(Viewer(so_far, float(history.times[at]), int(user)), history.movies[at:][:NEXT_MOVIES]))
        if len(live) >= max_cases:
            break
    return train, returning, live[:max_cases]


def hold_out_ratings(ratings: Ratings, rng: np.random.Generator) -> tuple[Ratings, HeldRatings]:
    """Hold out a random tenth of the rows that have stars. Training is undated."""
    places = np.sort(rng.choice(len(ratings), len(ratings) // 10, replace=False))
    return hold_out_at(ratings, places[~np.isnan(ratings.stars[places])])


def hold_out_at(ratings: Ratings, positions: Offsets) -> tuple[Ratings, HeldRatings]:
    """For ascending positions. Training is undated."""
    kept = np.ones(len(ratings), np.bool_)
    kept[positions] = False
    held = HeldRatings(ratings.users_at(positions), ratings.movies[positions], ratings.stars[positions])
    return ratings.undated().keep(kept), held


def arrivals(ratings: Ratings, positions: Offsets) -> RatingChanges:
    """The dated ratings at these positions, in any order, as a server holds those that came after a build."""
    assert ratings.times is not None
    positions = np.sort(positions)
    columns = ratings.movies[positions], ratings.stars[positions], ratings.times[positions], ratings.kinds[positions]
    return RatingChanges(positions[:0], ratings.users_at(positions), *columns)


def stored_viewer(ratings: Ratings, user_row: int) -> Viewer:
    """A user as the model holds them, asking long after their last rating."""
    return Viewer(ratings.history(user_row), np.inf, int(user_row), unchanged=True)


def time_quantile(ratings: Ratings, share: float) -> float:
    """The instant by which `share` of the dated ratings were given, from an even sample of large data."""
    assert ratings.times is not None
    times = np.sort(ratings.times[:: 1 + len(ratings) // 2_000_000])
    dated = np.searchsorted(times, np.inf)
    return float(times[int(share * (dated - 1))])


def ndcg(movies: Rows, targets: Rows) -> float:
    """nDCG@10 of one list, with binary relevance."""
    hits = (movies[:LIST_LENGTH, None] == targets).any(axis=1)
    return float(gain(hits) / gain(np.ones(len(targets))))


def gain(hits: NDArray[Any]) -> Any:
    """The discounted count of hits among the first ten along the last axis."""
    return hits[..., :LIST_LENGTH] @ DISCOUNTS[: hits.shape[-1]]

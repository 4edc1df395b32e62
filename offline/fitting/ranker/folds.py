"""Holds ratings out in the way that a model is used: going stale while new ratings arrive."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from offline.fitting.holdout import NEXT_MOVIES, Case, hold_out_random, stored_viewer
from reelkin.base.arrays import Mask, Offsets
from reelkin.data.ratings import Ratings
from reelkin.models.activity.counting import Counting
from reelkin.models.activity.weights import PEOPLE, weigh
from reelkin.models.space import Viewer

MAX_RATINGS = 12_000_000  # larger data is validated on a sample of its users
CASES, _UNDATED_CASES = 5_000, 12_000  # of each protocol, over all folds
_FEWEST_CASES, _FEWEST_IN_A_FOLD = 150, 30
_MOMENTS_PER_USER = 8
_MAX_FOLDS = 5
_FOLDED_RATINGS = 1_000_000  # the folds together fit on about this many
_STRETCH, _LONGEST_STRETCH = 0.1, 200_000  # as a share of the activity, and in ratings
_GENUINE = 0.05  # a rating with less weight than this came in an import


class Fold(NamedTuple):
    whole: Ratings
    train: Ratings
    stored: list[Case]  # users as the model holds them
    live: list[Case]  # moments of the stretch, in order
    places: Offsets  # for each of those, how many of the stretch's ratings came before it
    stretch: Offsets  # the positions in `whole` of what came after the cut, in order of time

    @property
    def cases(self) -> int:
        return len(self.stored) + len(self.live)


def folds_of(ratings: Ratings, counting: Counting, rng: np.random.Generator) -> list[Fold]:
    """There are none if the cases would be too few to learn from."""
    folds = list(takewhile(lambda fold: fold.cases >= _FEWEST_IN_A_FOLD, _folds(ratings, counting, rng)))
    return folds if sum(fold.cases for fold in folds) >= _FEWEST_CASES else []


def _folds(ratings: Ratings, counting: Counting, rng: np.random.Generator) -> Iterator[Fold]:
    """Dated data gives up its last tenth and, if it is small, the tenths before that. Tenths are of the activity, so
    that a bot or an import does not fill one. Other data gives up a fifth of some users' movies.
    """
    share = min(_STRETCH, _LONGEST_STRETCH / min(len(ratings), MAX_RATINGS))
    if len(ratings) > MAX_RATINGS:
        chosen = rng.random(ratings.user_count) < MAX_RATINGS / len(ratings)
        ratings = ratings.keep(np.repeat(chosen, np.diff(ratings.offsets)))
    count, none = min(max(_FOLDED_RATINGS // len(ratings), 1), _MAX_FOLDS), np.empty(0, np.int64)
    if not counting.dated:
        for _ in range(min(2 * count, -(-_UNDATED_CASES // ratings.user_count))):
            yield Fold(ratings, *hold_out_random(ratings, rng, _UNDATED_CASES, everyone=False), [], none, none)
        return
    for fold in range(count):
        assert ratings.times is not None
        later = ratings.times > counting.clock.instant(counting.clock.total * (1 - (1 - share) ** (fold + 1)))
        yield (cut := _cut(ratings, later, counting, rng, CASES // count))
        ratings = cut.train


def _cut(whole: Ratings, later: Mask, counting: Counting, rng: np.random.Generator, cases: int) -> Fold:
    assert whole.times is not None
    train, positions = whole.keep(~later), np.flatnonzero(later)
    order = np.argsort(whole.times[positions], kind="stable")
    users = whole.users_at(positions)
    before = positions - whole.offsets[users]  # how long the history is at that moment
    genuine = (weigh(counting.config, whole, positions)[:, PEOPLE] > _GENUINE) & (before > 0)
    genuine &= ~np.isnan(counting.clock.age(whole.times[positions]))

    def targets(at: int) -> np.ndarray:
        return whole.movies[positions[at] : min(positions[at] + NEXT_MOVIES, whole.offsets[users[at] + 1])]

    returns = rng.permutation(np.flatnonzero(genuine & (np.diff(users, prepend=-1) > 0)))[:cases]
    stored = [Case(stored_viewer(train, int(users[at])), targets(at)) for at in returns]

    # Each user's moments are shuffled, and everyone's first is taken before anyone's second.
    shuffled = rng.permutation(np.flatnonzero(genuine))
    shuffled = shuffled[np.argsort(users[shuffled], kind="stable")]
    turns = np.arange(len(shuffled)) - np.searchsorted(users[shuffled], users[shuffled])
    moments = shuffled[np.argsort(turns + rng.random(len(turns)))][: min(cases, np.sum(turns < _MOMENTS_PER_USER))]
    places = np.argsort(order)[moments]
    live = []
    for at in moments[np.argsort(places)]:
        so_far = whole.history(int(users[at])).keep(slice(before[at]))
        live.append(Case(Viewer(so_far, float(whole.times[positions[at]]), int(users[at])), targets(at)))
    return Fold(whole, train, stored, live, np.sort(places), positions[order])

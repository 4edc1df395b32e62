"""A running site: after one build every later rating arrives, in order, with lists asked for in between."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from offline.evaluation.lists import VALIDATION_CASES, ListTask, all_shown, best_half_life, decayed_counts, top_unseen
from offline.evaluation.protocols import Baseline
from offline.evaluation.task import Requests
from offline.fitting.holdout import LIST_LENGTH, Case, arrivals, cut_in_time
from reelkin.base.arrays import Mask
from reelkin.data.ratings import Ratings
from reelkin.models.model import Model
from reelkin.recommend.lists import recommend
from reelkin.recommend.options import ListOptions


class StreamTask(ListTask):
    """In `train` and in each of the `cases`, a history is the start of that user's in `ratings`."""

    def __init__(self, ratings: Ratings, train: Ratings, cases: list[Case]) -> None:
        assert ratings.times is not None
        users = np.repeat(np.arange(ratings.user_count, dtype=np.int32), np.diff(ratings.offsets))
        later = np.flatnonzero(np.arange(len(ratings)) >= (ratings.offsets[:-1] + np.diff(train.offsets))[users])
        by_time = np.argsort(ratings.times[later], kind="stable")
        self._ratings, self._stretch = ratings, later[by_time]
        self._movies, self._times = ratings.movies[self._stretch], ratings.times[self._stretch]

        # A case is asked just before its first target arrives.
        firsts = [ratings.offsets[case.viewer.user_row] + len(case.viewer.history.movies) for case in cases]
        arrived = np.argsort(by_time)[later.searchsorted(firsts)]
        order = np.argsort(arrived)
        self._arrived = arrived[order].tolist()
        super().__init__(train, [cases[at] for at in order])

    def served(self, model: Model) -> Requests:
        catalog = all_shown(model)
        for case, fresh, allowed in self._moments():
            changes = arrivals(self._ratings, self._stretch[: fresh.stop])
            now = model.with_ratings(changes, len(allowed))
            yield partial(recommend, now, catalog, case.viewer, ListOptions(LIST_LENGTH, within=allowed))

    def baseline(self, name: Baseline) -> Requests:
        if name != Baseline.LIVE_TRENDING:
            return super().baseline(name)
        earlier, _, cases = cut_in_time(self._train, np.random.default_rng(0), VALIDATION_CASES)
        validation = StreamTask(self._train, earlier, cases)
        return self._live_trending(best_half_life(validation._live_trending, validation.cases))

    def _live_trending(self, half_life: float) -> Requests:
        train = self._train
        assert train.times is not None
        now = float(np.nanmax(train.times, initial=-np.inf))
        counts = decayed_counts(train.movies, now - train.times, half_life, train.movie_count)
        for case, fresh, allowed in self._moments():
            counts *= np.exp2((now - case.viewer.now) / half_life)
            now = case.viewer.now
            counts += decayed_counts(self._movies[fresh], now - self._times[fresh], half_life, len(counts))
            yield partial(top_unseen, counts, case, allowed)

    def _moments(self) -> Iterator[tuple[Case, slice, Mask]]:
        """Each case, with the arrivals since the last case, and the movies that anyone has watched by then."""
        allowed = self._allowed.copy()
        for case, start, stop in zip(self.cases, [0, *self._arrived], self._arrived, strict=False):
            allowed[self._movies[start:stop]] = True
            yield case, slice(start, stop), allowed

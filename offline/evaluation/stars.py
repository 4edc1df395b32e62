"""Marks predicted ratings against those that were held out."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from offline.evaluation.measures import Measure, mean, root_mean
from offline.evaluation.protocols import Baseline
from offline.evaluation.task import Requests
from offline.fitting.biases import fit_biases
from offline.fitting.holdout import HeldRatings, stored_viewer
from reelkin.base.arrays import Floats, Rows
from reelkin.data.dataset import Dataset
from reelkin.models.model import Model
from reelkin.models.space import Predictions, Viewer
from reelkin.recommend.predict import predict


class StarsCase(NamedTuple):
    """One user, with all their held-out ratings of movies that the model knows."""

    viewer: Viewer
    movies: Rows
    stars: Floats


class StarsTask:
    caveat = None

    def __init__(self, data: Dataset, held: HeldRatings, rng: np.random.Generator, max_cases: int) -> None:
        self._data, train = data, data.ratings
        askable = (train.watch_counts() > 0)[held.movies] & ~np.isnan(train.stars).all()
        users, movies, stars = held.users[askable], held.movies[askable], held.stars[askable]
        asked = rng.permutation(np.unique(users))[:max_cases]
        spans = map(slice, users.searchsorted(asked), users.searchsorted(asked, "right"))
        self.cases = [
            StarsCase(stored_viewer(train, user), movies[span], stars[span])
            for user, span in zip(asked, spans, strict=True)
        ]

    def served(self, model: Model) -> Requests:
        return (partial(predict, model, case.viewer, case.movies) for case in self.cases)

    def baseline(self, name: Baseline) -> Requests:
        assert self._data.scale is not None
        biases = fit_biases(self._data.ratings, self._data.scale)

        def answer(case: StarsCase) -> Predictions:
            ratings = biases.predict(case.viewer.history, case.movies)
            return Predictions(ratings, np.zeros(len(ratings), np.int32), np.zeros(len(ratings), np.bool_))

        return (partial(answer, case) for case in self.cases)

    def measure(self, answers: Sequence[Predictions]) -> dict[str, Measure]:
        errors = [np.abs(answer.ratings - case.stars) for answer, case in zip(answers, self.cases, strict=True)]
        return {
            "rmse": root_mean([error**2 for error in errors]),
            "mae": mean(errors),
            "answered": mean([answer.neighbors > 0 for answer in answers], 1),
        }

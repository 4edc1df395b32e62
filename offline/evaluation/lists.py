"""Marks lists of ten, drawn from the whole catalog, against the movies that were held out."""

from collections.abc import Sequence

import numpy as np

from offline.evaluation.measures import Measure, mean
from offline.evaluation.protocols import Rival
from offline.evaluation.task import Answerer, known_part
from offline.fitting.holdout import LIST_LENGTH, Case, cut_in_time, ndcg
from reelkin.base.arrays import Floats, Rows
from reelkin.base.selection import top
from reelkin.data.ratings import Ratings
from reelkin.models.model import Model
from reelkin.recommend.rank import recommend

_HALF_LIVES = [days * 86_400.0 for days in (1, 3, 7, 30, 90, 365)]
_VALIDATION_CASES = 1_000


class ListTask:
    caveat = None

    def __init__(self, train: Ratings, cases: list[Case]) -> None:
        self._train, self._known = train, train.watch_counts() > 0
        self.cases = [
            case._replace(viewer=case.viewer._replace(history=known_part(case.viewer.history, self._known)))
            for case in cases
        ]

    def served(self, model: Model) -> Answerer:
        return lambda case: recommend(model, case.viewer, LIST_LENGTH, self._known).movies

    def rival(self, name: Rival) -> Answerer:
        if name == Rival.POPULARITY:
            return self._ranked_by(self._train.watch_counts().astype(np.float32))
        # The half-life is chosen at an earlier cut, within the training data.
        earlier, returning, live = cut_in_time(self._train, np.random.default_rng(0), _VALIDATION_CASES)
        validation = ListTask(earlier, returning + live)

        def gain(half_life: float) -> float:
            answer = validation._ranked_by(_decayed_counts(earlier, half_life))
            return sum(ndcg(answer(case), case.targets) for case in validation.cases)

        return self._ranked_by(_decayed_counts(self._train, max(_HALF_LIVES, key=gain)))

    def measure(self, answers: Sequence[Rows]) -> dict[str, Measure]:
        by_user: dict[int | None, list[tuple[float, float]]] = {}
        for movies, case in zip(answers, self.cases, strict=True):
            marks = ndcg(movies, case.targets), float(np.isin(case.targets, movies).mean())
            by_user.setdefault(case.viewer.user_row, []).append(marks)
        ndcgs, recalls = zip(*map(np.transpose, by_user.values()), strict=True)
        return {
            "ndcg": mean(ndcgs, 1),
            "recall": mean(recalls, 1),
            "coverage": Measure(len(np.unique(np.concatenate(answers))) / int(self._known.sum())),
        }

    def _ranked_by(self, scores: Floats) -> Answerer:
        return lambda case: top(scores.copy(), LIST_LENGTH, case.viewer.history.movies, self._known).movies


def _decayed_counts(ratings: Ratings, half_life: float) -> Floats:
    """Each watch counts half for every `half_life` before the last one. An undated watch does not count."""
    assert ratings.times is not None
    weights = np.nan_to_num(np.exp2((ratings.times - np.nanmax(ratings.times)) / half_life), copy=False)
    return np.bincount(ratings.movies, weights, ratings.movie_count).astype(np.float32)

"""Marks lists of ten against the movies that were held out."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from offline.evaluation.measures import Measure, mean
from offline.evaluation.protocols import Baseline
from offline.evaluation.task import Requests
from offline.fitting.holdout import LIST_LENGTH, Case, cut_in_time, ndcg
from reelkin.base.arrays import Floats, Mask, Rows, Times
from reelkin.base.selection import Ranked, top
from reelkin.catalog.columns import Catalog
from reelkin.catalog.live import LiveCatalog
from reelkin.data.ratings import Ratings
from reelkin.models.model import Model
from reelkin.recommend.lists import recommend
from reelkin.recommend.options import ListOptions, Result

VALIDATION_CASES = 1_000

_HALF_LIVES = [days * 86_400.0 for days in (0.3, 1, 3, 7, 30, 90, 365)]


class ListTask:
    """Lists are drawn from every movie that the training data has."""

    caveat = None

    def __init__(self, train: Ratings, cases: list[Case]) -> None:
        self.cases, self._train, self._allowed = cases, train, train.watch_counts() > 0

    def served(self, model: Model) -> Requests:
        catalog, options = all_shown(model), ListOptions(LIST_LENGTH, within=self._allowed)
        return (partial(recommend, model, catalog, case.viewer, options) for case in self.cases)

    def baseline(self, name: Baseline) -> Requests:
        if name == Baseline.POPULARITY:
            return self._ranked_by(self._train.watch_counts().astype(np.float32))
        earlier, returning, live = cut_in_time(self._train, np.random.default_rng(0), VALIDATION_CASES)
        validation = ListTask(earlier, returning + live)
        return self._trending(best_half_life(validation._trending, validation.cases))

    def measure(self, answers: Sequence[Ranked | Result]) -> dict[str, Measure]:
        by_user: dict[int | None, list[tuple[float, float]]] = {}
        for (movies, *_), case in zip(answers, self.cases, strict=True):
            marks = ndcg(movies, case.targets), float(np.isin(case.targets, movies).mean())
            by_user.setdefault(case.viewer.user_row, []).append(marks)
        ndcgs, recalls = zip(*map(np.transpose, by_user.values()), strict=True)
        listed = np.unique(np.concatenate([answer.movies for answer in answers]))
        coverage = int(self._allowed[listed].sum()) / int(self._allowed.sum())
        return {"ndcg": mean(ndcgs, 1), "recall": mean(recalls, 1), "coverage": Measure(coverage)}

    def _trending(self, half_life: float) -> Requests:
        train = self._train
        assert train.times is not None
        ages = np.nanmax(train.times, initial=-np.inf) - train.times
        return self._ranked_by(decayed_counts(train.movies, ages, half_life, train.movie_count))

    def _ranked_by(self, scores: Floats) -> Requests:
        return (partial(top_unseen, scores, case, self._allowed) for case in self.cases)


class NewMoviesTask(ListTask):
    """Lists are drawn from the `new` movies, of which the training data has only the details."""

    def __init__(self, train: Ratings, cases: list[Case], new: Mask, catalog: Catalog) -> None:
        super().__init__(train, cases)
        self._allowed, self._genres = new, catalog.genres

    def baseline(self, name: Baseline) -> Requests:
        """The cosine of a movie's genres with the genres that the user watched, counted."""
        offsets, codes = self._genres.offsets, self._genres.codes
        weights = np.repeat(np.maximum(np.diff(offsets), 1) ** -0.5, np.diff(offsets)).astype(np.float32)
        genres = csr_array((weights, codes, offsets), (len(self._allowed), 1 + codes.max(initial=0)))

        def answer(case: Case) -> Ranked:
            return top_unseen(genres @ genres[case.viewer.history.movies].sum(axis=0), case, self._allowed)

        return (partial(answer, case) for case in self.cases)


def all_shown(model: Model) -> LiveCatalog:
    """The baselines know nothing of what is hidden today, so the model may list that too."""
    catalog = LiveCatalog(model.data.catalog)
    catalog.apply({catalog.id(row): {"hidden": False} for row in np.flatnonzero(~model.data.catalog.shown).tolist()})
    return catalog


def top_unseen(scores: Floats, case: Case, allowed: Mask) -> Ranked:
    return top(scores, LIST_LENGTH, case.viewer.history.movies, allowed)


def decayed_counts(movies: Rows, ages: Times, half_life: float, movie_count: int) -> Floats:
    """Each watch counts half for every `half_life` of its age. An undated watch does not count."""
    return np.bincount(movies, np.nan_to_num(np.exp2(-ages / half_life)), movie_count).astype(np.float32)


def best_half_life(trending: Callable[[float], Requests], cases: Sequence[Case]) -> float:
    """The one with the best lists on these cases, which come from an earlier cut within the training data."""

    def gain(half_life: float) -> float:
        return sum(ndcg(ask().movies, case.targets) for ask, case in zip(trending(half_life), cases, strict=True))

    return max(_HALF_LIVES, key=gain)

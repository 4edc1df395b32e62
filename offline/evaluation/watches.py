"""Watch AUC: how well the scores of new users tell the movies that they watched from those that they did not."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from offline.evaluation.hashing import Candidates, HashedPairs
from offline.evaluation.lists import all_shown
from offline.evaluation.measures import Measure, auc
from offline.evaluation.protocols import REFERENCES_PER_QUERY, Baseline
from offline.evaluation.task import Requests
from reelkin.base.arrays import Floats, Rows, offsets_of
from reelkin.base.ids import IdMap
from reelkin.data.dataset import Dataset
from reelkin.data.history import History
from reelkin.data.ratings import Ratings
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend.lists import Lists

_QUERIES = 1_000
_LOGISTIC_USERS = 1_000


class WatchCase(NamedTuple):
    history: History
    candidates: Candidates  # the positives, then as many negatives; past the last movie row, a number is no movie


def draw_users(data: Dataset, rng: np.random.Generator) -> tuple[Dataset, list[History]]:
    """The undated ratings of the reference users, and the histories of other users who have two movies or more."""
    ratings = data.ratings
    lengths, order = np.diff(ratings.offsets), rng.permutation(ratings.user_count)
    count = min(_QUERIES, ratings.user_count // (REFERENCES_PER_QUERY + 1))
    queries = order[lengths[order] >= 2][:count]
    references = np.sort(order[~np.isin(order, queries)][: REFERENCES_PER_QUERY * count])
    undated = ratings.undated()
    kept = undated.keep(np.repeat(np.isin(np.arange(ratings.user_count), references), lengths))
    train = Ratings(offsets_of(lengths[references]), kept.movies, kept.stars, None, kept.kinds, ratings.movie_count)
    users = IdMap.of(data.users[row] for row in references)
    return Dataset(users, data.movies, train, data.catalog, data.scale), [undated.history(row) for row in queries]


class WatchTask:
    """The `published` form asks about the query's own movies, and draws negatives from 0 to the largest movie id."""

    def __init__(self, train: Dataset, queries: list[History], seed: int, *, published: bool) -> None:
        self._train, self._published, self._rng = train.ratings, published, np.random.default_rng(seed)
        self._known = train.ratings.watch_counts() > 0
        self._numbers = np.array([int(movie) for movie in train.movies] if published else range(len(train.movies)))
        self._by_number = np.argsort(self._numbers)
        self.cases = self._cases(queries)

    @property
    def caveat(self) -> str | None:
        if not self._published:
            return None
        candidates = np.concatenate([case.candidates for case in self.cases])
        share = 2 * np.mean(candidates >= self._train.movie_count)
        return (
            f"This form flatters every method: the answers are in the query, and {share:.0%} of its negatives are not "
            "movies. It is here to reproduce published figures. Choose a method by watch-auc."
        )

    def served(self, model: Model) -> Requests:
        catalog = all_shown(model)

        def answer(case: WatchCase) -> Floats:
            rows = np.minimum(case.candidates, model.movie_count - 1).astype(np.int32)
            scores = Lists(model, catalog, Viewer(case.history, np.inf)).scores(rows)
            return _of_candidates(scores, np.where(rows == case.candidates, np.arange(len(rows)), len(rows)))

        return (partial(answer, case) for case in self.cases)

    def baseline(self, name: Baseline) -> Requests:
        if name == Baseline.POPULARITY:
            counts = self._train.watch_counts().astype(np.float32)
            return (partial(_of_candidates, counts, case.candidates) for case in self.cases)
        users = self._rng.permutation(self._train.user_count)[:_LOGISTIC_USERS]
        regression = HashedPairs()
        for history, candidates in self._cases([self._train.history(user) for user in users]):
            order = self._rng.permutation(len(candidates))
            regression.learn(history.movies, candidates[order], order < len(candidates) // 2)
        return (partial(regression.scores, case.history.movies, case.candidates) for case in self.cases)

    def measure(self, answers: Sequence[Floats]) -> dict[str, Measure]:
        positives, negatives = zip(*(np.split(scores, 2) for scores in answers), strict=True)
        return {"auc": auc(positives, negatives)}

    def _cases(self, histories: list[History]) -> list[WatchCase]:
        """A user is left out if the model knows nothing in their query, or there is nothing they did not watch."""
        cases = []
        for history in histories:
            query, positives = history, history.movies
            if not self._published:
                held = self._rng.permutation(len(positives)) < max(len(positives) // 5, 1)
                query, positives = history.keep(~held), positives[held]
            query, negatives = query.keep(self._known[query.movies]), self._unwatched(history.movies, len(positives))
            if len(query.movies) and len(negatives):
                cases.append(WatchCase(query, np.concatenate([positives, negatives])))
        return cases

    def _unwatched(self, watched: Rows, count: int) -> Candidates:
        """An even draw from the numbers that are not those of `watched`, with repeats only if there are too few."""
        taken = np.unique(self._numbers[watched])
        free = self._numbers[self._by_number[-1]] + 1 - len(taken)
        places = self._rng.choice(free, count if free else 0, replace=count > free)
        numbers = places + np.searchsorted(taken - np.arange(len(taken)), places, "right")
        rows = self._by_number[np.searchsorted(self._numbers, numbers, sorter=self._by_number)]
        candidates: Candidates = np.where(self._numbers[rows] == numbers, rows, len(self._numbers) + numbers)
        return candidates


def _of_candidates(scores: Floats, candidates: Candidates) -> Floats:
    """A number that is no movie scores 0, as if nobody had watched it, or the lowest score if that is less."""
    return np.append(scores, min(scores.min(), np.float32(0))).take(candidates, mode="clip")

"""What the blend is trained on: held-out cases, asked of a model that was fitted without them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offline.fitting.holdout import DISCOUNTS, LIST_LENGTH, gain
from offline.fitting.ranker.blend import TrainingLists
from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.kernels import brief_kernel
from reelkin.base.selection import highest, top
from reelkin.models.ranker.scorer import Scorer
from reelkin.recommend.picks import without
from reelkin.recommend.ranking import Ranking


class Example(NamedTuple):
    """One case's candidates, without those that nobody has watched."""

    protocol: str
    user: int
    features: Floats
    context: Floats
    hits: Floats  # 1 where the movie was a target
    worth: float  # of a hit in first place, to nDCG
    baseline: float  # the nDCG of a list that needs no model

    def ndcg(self, scorer: Scorer) -> float:
        return _gain(scorer.scores(self.features, self.context), self.hits) * self.worth


def examples_of(ranking: Ranking, targets: Rows, baseline: Floats, ways: dict[str, Mask]) -> list[Example]:
    """For each protocol of `ways`, with the movies that it allows. `baseline` has a score for each movie row."""
    model, viewer = ranking.query.model, ranking.query.viewer
    wanted = np.zeros(model.movie_count, np.float32)
    wanted[targets], worth = 1, float(1 / gain(np.ones(len(targets))))
    plain, examples = gain(wanted[top(baseline, LIST_LENGTH, viewer.history.movies).movies]) * worth, []
    for protocol, allowed in ways.items():
        movies = ranking.candidates(without(viewer.history.movies, allowed))
        movies = movies[model.activity.popular[movies] > 0]
        features, user = ranking.features(movies), viewer.user_row or 0
        examples.append(Example(protocol, user, features, ranking.context, wanted[movies], worth, plain))
    return examples


def training_lists(scorer: Scorer, examples: Sequence[Example]) -> TrainingLists:
    shape = len(examples), max(len(example.hits) for example in examples)
    hits, weights = np.zeros((2, *shape), np.float32)
    inputs = np.zeros((shape[0], len(scorer.inputs(examples[0].features)), shape[1]), np.float32)
    for at, example in enumerate(examples):
        size = len(example.hits)
        inputs[at, :, :size] = scorer.inputs(example.features)
        hits[at, :size], weights[at, :size] = example.hits, example.worth
    return TrainingLists(inputs, np.array([example.context for example in examples]), hits, weights)


@brief_kernel
def _gain(scores: Floats, hits: Floats) -> float:
    """Of the list that these scores give."""
    total = 0.0
    for place, candidate in enumerate(highest(scores, LIST_LENGTH)):
        total += hits[candidate] * DISCOUNTS[place]
    return total

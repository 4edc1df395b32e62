"""Fits the blend on ratings held out from the user's own data, and scores the result."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from offline.compute.executor import Threads, even_shards
from offline.fitting.activity import fit_activity
from offline.fitting.content.details import renown_of
from offline.fitting.embedding import fit_embedding, usual_dimensions
from offline.fitting.factors import Factorization, standardized
from offline.fitting.holdout import arrivals
from offline.fitting.options import FitOptions
from offline.fitting.ranker.blend import train_blends
from offline.fitting.ranker.examples import Example, examples_of, training_lists
from offline.fitting.ranker.folds import CASES, Fold
from offline.fitting.ranker.statistics import Ridges, gather
from offline.fitting.ranker.tuning import tune
from reelkin.artifacts.manifest import Score
from reelkin.base.arrays import Mask, Sums
from reelkin.data.dataset import Dataset
from reelkin.models.activity.activity import Activity
from reelkin.models.content.details import Details
from reelkin.models.liking import USUAL_SLACK
from reelkin.models.model import Model
from reelkin.models.ranker.scorer import Scorer
from reelkin.models.ranker.space import LearnedSpace
from reelkin.recommend.ranking import Ranking, new_scorer

_BASELINES = {"random": "popularity", "returning": "popularity", "live": "popularity", "stream": "trending"}
_FACTOR_ROUNDS = 2
_SLACKS = (USUAL_SLACK, 0.8, 0.95, 1.2)
_LIKING_COST = 0.002  # the first slack is taken that costs no more than this share of the nDCG on all watches
_LEANS = (0.3, 0.55)
_FOLD_HEAD = 3_072
_SNAPSHOTS = 40  # times that the live signals are brought up to date, over all stretches
_FILTERED_EVERY, _FILTERED_SHARE = 8, 0.08  # some cases are also asked with a random filter


class Validated(NamedTuple):
    ridges: Ridges
    scorer: Scorer | None  # None: there were too few cases
    scores: list[Score]


def validate(
    data: Dataset, folds: list[Fold], activity: Activity, details: Details | None, options: FitOptions,
    rng: np.random.Generator,
) -> Validated:  # fmt: skip
    """The work is bounded, so it runs on this machine's threads even in a cluster build."""
    threads, counting = Threads(), activity.counting
    ridges, scorer, examples = None, None, list[Example]()
    for fold in folds:
        train, scale, factors = fold.train, counting.opinion_scale, None
        then = fit_activity(train, scale, threads, dated=counting.dated)
        embedding = fit_embedding(train, options.dimensions or usual_dimensions(train), options.seed, threads)
        statistics = gather(train, then, embedding, options, threads, _FOLD_HEAD)
        ridges = ridges or tune(statistics, fold.stored + fold.live)
        if scale.highest > scale.lowest:
            standard, no_weights = standardized(train, scale, threads), np.empty(0, np.float32)
            factors = Factorization(embedding, train.user_count).run(standard, _FACTOR_ROUNDS, no_weights, threads)
        known = details and replace(details, renown=renown_of(then.popular))  # or the coming hits would show
        space, parts = statistics.solve(ridges), (embedding.movie_vectors, statistics.audiences, known, None)
        del statistics
        model = Model(replace(data, ratings=train), space, then, None, factors, *parts)
        scorer = scorer or new_scorer(replace(model, activity=activity))
        space = replace(space, scorer=scorer)
        asked = replace(model, space=space), space, fold, rng.random(train.movie_count) < _FILTERED_SHARE
        edges = np.unique(np.linspace(0, len(fold.live), 1 + _SNAPSHOTS * len(fold.live) // CASES + 1).astype(int))
        examples += chain(*threads.map(_stored_examples, even_shards(len(fold.stored)), *asked))
        examples += chain(*threads.map(_live_examples, [range(*pair) for pair in pairwise(edges)], *asked))
    if ridges is None or scorer is None:
        return Validated(Ridges(), None, [])
    scorer, gains = _fit_scorer(scorer, examples, options.seed, threads)
    protocols = {example.protocol for example in examples}
    return Validated(ridges, scorer, [_score(name, examples, gains) for name in _BASELINES if name in protocols])


def _fit_scorer(plain: Scorer, examples: Sequence[Example], seed: int, threads: Threads) -> tuple[Scorer, Sums]:
    """Also returns each example's nDCG, under a blend that was fitted on the half of the users that it is not in."""
    lists = training_lists(plain, examples)
    halves = np.unique([one.user for one in examples], return_inverse=True)[1] % 2
    bounds = np.quantile(lists.context, [0.01, 0.99], axis=0).astype(np.float32)
    blend, by_half = train_blends(lists._replace(context=np.clip(lists.context, *bounds)), halves, seed, threads)
    del lists

    def gains_of(scorer: Scorer) -> Sums:
        scorers = [scorer if scorer.blend is None else replace(scorer, blend=other) for other in by_half]
        return np.array([one.ndcg(scorers[half]) for one, half in zip(examples, halves.tolist(), strict=True)])

    # With a slack this wide, only what is hated is held back.
    blended = replace(plain, slack=np.inf, blend=blend, bounds=bounds)
    choices = [(scorer, gains_of(scorer)) for scorer in (replace(plain, slack=np.inf), blended)]
    best, usual = max(choices, key=lambda choice: choice[1].mean())
    # The cases share a few hits, which flatters a blend. So it leans on the counter unless that is clearly worse.
    for lean in _LEANS if any(example.protocol == "stream" for example in examples) else ():
        leads = gains_of(replace(best, lean=lean)) - usual
        if leads.mean() < -leads.std() / np.sqrt(len(leads)):
            break
        best = replace(best, lean=lean)
    affordable = (1 - _LIKING_COST) * (gains_of(best) if best.lean else usual).mean()
    for slack in _SLACKS:
        if (gains := gains_of(scorer := replace(best, slack=slack))).mean() >= affordable:
            break
    return scorer, gains


def _stored_examples(span: range, model: Model, space: LearnedSpace, fold: Fold, narrow: Mask) -> list[Example]:
    usual, examples = {"returning" if fold.live else "random": np.ones_like(narrow)}, []
    for at in span:
        (viewer, targets), ways = fold.stored[at], usual | ({} if at % _FILTERED_EVERY else {"filtered": narrow})
        examples += examples_of(Ranking(model, space, viewer), targets, model.activity.popular, ways)
    return examples


def _live_examples(span: range, model: Model, space: LearnedSpace, fold: Fold, narrow: Mask) -> list[Example]:
    """Each is asked with all earlier ratings in. Half are also asked with none, as on a site that sends none."""
    now = model.with_ratings(arrivals(fold.whole, fold.stretch[: fold.places[span.start]]), model.movie_count)
    everything, examples = np.ones_like(narrow), []
    for at in span:
        viewer, targets = fold.live[at]
        ways = {"stream": everything} | ({} if at % _FILTERED_EVERY else {"filtered": narrow})
        examples += examples_of(ranking := Ranking(now, space, viewer), targets, now.activity.counted, ways)
        if at % 2:
            examples += examples_of(ranking.under(model), targets, model.activity.popular, {"live": everything})
    return examples


def _score(protocol: str, examples: Sequence[Example], gains: Sums) -> Score:
    chosen = [at for at, example in enumerate(examples) if example.protocol == protocol]
    ours, theirs = gains[chosen], np.array([examples[at].baseline for at in chosen])
    leads = ours - theirs
    by_user = np.bincount([examples[at].user for at in chosen], leads - leads.mean())
    return Score(
        protocol=protocol,
        metric="ndcg@10",
        cases=len(ours),
        value=round(float(ours.mean()), 4),
        baseline=_BASELINES[protocol],
        baseline_value=round(float(theirs.mean()), 4),
        standard_error=round(float(np.linalg.norm(by_user) / len(ours)), 4),
    )

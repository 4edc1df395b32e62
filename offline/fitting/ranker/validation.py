"""Fits the blend on ratings held out from the user's own data, and scores the result."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from offline.compute.executor import Threads, even_shards
from offline.fitting.activity import fit_activity
from offline.fitting.factors import Factorization
from offline.fitting.holdout import arrivals, gain
from offline.fitting.ranker.blend import train_blend
from offline.fitting.ranker.examples import BASELINES, PROTOCOLS, Asked, Examples, examples_of
from offline.fitting.ranker.folds import CASES, Fold, folds_of
from offline.fitting.ranker.signals import GenreBits, Statistics, Tuning, gather
from offline.fitting.ranker.tuning import tune
from reelkin.artifacts.manifest import Score
from reelkin.base.arrays import Floats, Mask
from reelkin.data.ratings import Ratings
from reelkin.models.activity.activity import Activity
from reelkin.models.config import RankerConfig
from reelkin.models.ranker.blend import NO_BLEND, PLAIN_OFFSET, Blend
from reelkin.models.ranker.features import FIRST_PASS
from reelkin.models.ranker.scoring import LIKING, TASTE
from reelkin.models.ranker.signals.liking import liking_chances
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.rating_model import RatingModel

_FEWEST_CASES = 150
_FACTOR_ROUNDS = 2
_SLACKS = (RankerConfig().liking_slack, 0.8, 0.95, 1.2)
_LIKING_COST = 0.004  # the first slack is taken that costs no more than this share of the nDCG on all watches
_FOLD_HEAD = 3_072
_SNAPSHOTS = 40  # times that the live signals are brought up to date, over all stretches
_FILTERED_EVERY, _FILTERED_SHARE = 8, 0.08  # some cases are also asked with a random filter


class Validated(NamedTuple):
    tuning: Tuning
    blend: Blend
    config: RankerConfig
    scores: list[Score]


def validate(
    watches: Ratings, activity: Activity, genres: GenreBits, dimensions: int, neighbors: int | None, seed: int
) -> Validated:
    """The work is bounded, so it runs on this machine's threads even in a cluster build."""
    threads, rng, tuning = Threads(), np.random.default_rng(seed), None
    batches: list[Examples] = []
    for fold in folds_of(watches, activity.tally, rng):
        if len(fold.stored) + len(fold.live) < _FEWEST_CASES:
            break
        then = fit_activity(fold.train, activity.tally.opinion_scale, threads, dated=activity.tally.dated)
        statistics = gather(fold.train, then, genres, dimensions, seed, threads, _FOLD_HEAD)
        tuning = tuning or tune(statistics, fold.stored + fold.live, neighbors)
        space, narrow = statistics.space(tuning), rng.random(watches.movie_count) < _FILTERED_SHARE
        if then.tally.opinion_scale.highest > then.tally.opinion_scale.lowest:
            space = space.with_taste(_rough_factors(statistics, threads), then)
        batches += threads.map(_stored_examples, even_shards(len(fold.stored)), space, then, fold, narrow)
        edges = np.unique(np.linspace(0, len(fold.live), 1 + _SNAPSHOTS * len(fold.live) // CASES + 1).astype(int))
        batches += threads.map(_live_examples, [range(*pair) for pair in pairwise(edges)], space, then, fold, narrow)
    if tuning is None:
        return Validated(Tuning(neighbors or Tuning().neighbors), NO_BLEND, RankerConfig(), [])

    examples = Examples.join(batches)
    del batches
    plain = examples.features[:, FIRST_PASS] + PLAIN_OFFSET
    roots, likings = examples.features[:, TASTE].flatten(), examples.features[:, LIKING].flatten()
    if activity.tally.dated:
        # The cases of a stretch share a few hits, which the blend would learn to know by their mean opinion.
        examples.features[:, [LIKING, TASTE]] = 0
    blend, odds = train_blend(examples, seed, threads)
    if _gains(examples, odds).mean() <= _gains(examples, plain).mean():
        blend, odds = NO_BLEND, plain
    watch = np.maximum(expit(odds), examples.least_chances) * examples.genre_factors
    affordable = (1 - _LIKING_COST) * _gains(examples, watch).mean()
    for slack in _SLACKS:
        config = space.config._replace(liking_slack=slack)
        liked = liking_chances(config, space.scorer.opinion_spread, likings, roots * np.abs(roots))
        if (gains := _gains(examples, watch * liked.reshape(watch.shape))).mean() >= affordable:
            break
    asked = (protocol for protocol in BASELINES if PROTOCOLS.index(protocol) in examples.protocols)
    return Validated(tuning, blend, config, [_score(protocol, examples, gains) for protocol in asked])


def _rough_factors(statistics: Statistics, threads: Threads) -> RatingModel:
    watches, scale = statistics.watches, statistics.activity.tally.opinion_scale
    factorization = Factorization(statistics.embedding, watches.user_count)
    return factorization.run(watches, scale, _FACTOR_ROUNDS, np.empty(0, np.float32), threads)


def _stored_examples(span: range, space: LearnedSpace, then: Activity, fold: Fold, narrow: Mask) -> Examples:
    plain, filtered = Asked("returning" if fold.live else "random", then), Asked("filtered", then, narrow)
    ways = ([plain] if at % _FILTERED_EVERY else [plain, filtered] for at in span)
    return examples_of(space, list(zip(fold.stored[span.start : span.stop], ways, strict=True)))


def _live_examples(span: range, space: LearnedSpace, then: Activity, fold: Fold, narrow: Mask) -> Examples:
    """Each is asked with all earlier ratings in. Half are also asked with none, as on a site that sends none."""
    changes = arrivals(fold.whole, fold.stretch[: fold.places[span.start]])
    now = then.with_changes(fold.train, changes, fold.train.movie_count)
    stream, frozen, filtered = Asked("stream", now), Asked("live", then), Asked("filtered", now, narrow)
    ways = ([stream, frozen] if at % 2 else [stream] if at % _FILTERED_EVERY else [stream, filtered] for at in span)
    return examples_of(space, list(zip(fold.live[span.start : span.stop], ways, strict=True)))


def _gains(examples: Examples, scores: Floats) -> Floats:
    """The nDCG of each case."""
    order = np.argsort(np.where(examples.weights > 0, -scores, np.inf), axis=1)[:, :10]
    gains: Floats = gain(np.take_along_axis(examples.hits * examples.weights, order, axis=1))
    return gains


def _score(protocol: str, examples: Examples, gains: Floats) -> Score:
    chosen = examples.protocols == PROTOCOLS.index(protocol)
    ours, theirs = gains[chosen], examples.baselines[chosen]
    leads = ours - theirs
    by_user = np.bincount(examples.users[chosen], leads - leads.mean())
    return Score(
        protocol=protocol,
        metric="ndcg@10",
        cases=len(ours),
        value=round(float(ours.mean()), 4),
        baseline=BASELINES[protocol],
        baseline_value=round(float(theirs.mean()), 4),
        standard_error=round(float(np.linalg.norm(by_user) / len(ours)), 4),
    )

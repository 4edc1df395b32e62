"""Chooses k, the regularization and the blend on ratings held out from the user's own data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import NamedTuple, TypeVar

import numpy as np

from offline.compute.executor import Threads, even_shards
from offline.fitting.holdout import LIST_LENGTH, Case, cut_in_time, gain, hold_out_random, ndcg
from offline.fitting.learned.ranker import Ingredients, Tuning, gather
from offline.fitting.learned.ridge import Moments, solve_links
from offline.fitting.learned.training import Examples, train_blend
from offline.fitting.learned.traits import is_dated
from reelkin.artifacts.manifest import Score
from reelkin.base.arrays import Floats, Mask, Sums
from reelkin.base.selection import top
from reelkin.data.ratings import Ratings
from reelkin.models.biases import Baseline
from reelkin.models.ranker.blend import NO_BLEND, Blend
from reelkin.models.ranker.links import spread
from reelkin.models.ranker.signals import SHORTLIST, context_of, features_of, take_survey
from reelkin.models.ranker.space import LearnedSpace

Choice = TypeVar("Choice")

_MAX_RATINGS = 12_000_000  # larger data is validated on a sample of its users
_CASES = 5_000  # of each protocol, over all folds
_MOMENTS_PER_USER = 8
_MAX_FOLDS = 5
_FOLDED_RATINGS = 3_000_000  # the folds together fit on about this many
_FEWEST_CASES = 150
_TUNING_CASES = 1_000
_TUNING_HEAD = 2_048
_USUAL = Tuning()
_NEIGHBOR_CHOICES = (_USUAL.neighbors, 32, 128)
_RIDGE_CHOICES = (_USUAL.link_ridge, 16.0, 64.0, 128.0)
_CLEAR_GAIN = 2.0  # standard errors by which a choice must beat the first one


class Validated(NamedTuple):
    tuning: Tuning
    blend: Blend
    scores: list[Score]


def validate(
    ratings: Ratings, baseline: Baseline | None, dimensions: int, neighbors: int | None, seed: int
) -> Validated:
    """The work is bounded by `_MAX_RATINGS`, so it runs on this machine's threads even in a cluster build."""
    threads, tuning = Threads(), None
    batches: list[Examples] = []
    protocols: list[str] = []
    popular: list[float] = []
    for train, by_protocol in _folds(ratings, np.random.default_rng(seed)):
        cases = [case for listed in by_protocol.values() for case in listed]
        if len(cases) < _FEWEST_CASES:
            break
        ingredients = gather(train, baseline, dimensions, seed, threads)
        if tuning is None:
            tuning, space = _tune(ingredients, cases[:: 1 + len(cases) // _TUNING_CASES], neighbors)
        else:
            space = ingredients.space(tuning)
        batches += threads.map(_examples, even_shards(len(cases)), space, cases)
        protocols += [protocol for protocol, listed in by_protocol.items() for _ in listed]
        popular += _gains(cases, repeat(train.watch_counts().astype(np.float32)))
    if tuning is None:
        return Validated(Tuning(neighbors or _USUAL.neighbors), NO_BLEND, [])

    examples = Examples(*map(np.concatenate, zip(*batches, strict=True)))
    blend, odds = train_blend(examples, seed, threads)
    order = np.argsort(np.where(examples.weights > 0, -odds, np.inf), axis=1)
    worth = examples.hits * examples.weights
    blended, first_pass = gain(np.take_along_axis(worth, order, axis=1)), gain(worth)
    helps = blended.mean() > first_pass.mean()
    scores = [
        _score(protocol, np.equal(protocols, protocol), blended if helps else first_pass, np.array(popular))
        for protocol in dict.fromkeys(protocols)
    ]
    return Validated(tuning, blend if helps else NO_BLEND, scores)


def _folds(ratings: Ratings, rng: np.random.Generator) -> Iterator[tuple[Ratings, dict[str, list[Case]]]]:
    """Training ratings, and cases by protocol.

    Dated data gives up its last tenth, then the tenth before that, and so on: at one cut, the blend would learn which
    movies happened to be hits.
    """
    dated = is_dated(ratings)
    if len(ratings) > _MAX_RATINGS:
        chosen = rng.random(ratings.user_count) < _MAX_RATINGS / len(ratings)
        ratings = ratings.keep(np.repeat(chosen, np.diff(ratings.offsets)))
    folds = min(max(_FOLDED_RATINGS // len(ratings), 1), _MAX_FOLDS)
    if not dated:
        for _ in range(min(folds, -(-_CASES // ratings.user_count))):
            train, cases = hold_out_random(ratings, rng, _CASES, everyone=False)
            yield train, {"random": cases}
        return
    for _ in range(folds):
        ratings, returning, live = cut_in_time(ratings, rng, _CASES // folds, moments_per_user=_MOMENTS_PER_USER)
        if not is_dated(ratings):
            return
        yield ratings, {"returning": returning, "live": live}


def _tune(ingredients: Ingredients, cases: list[Case], neighbors: int | None) -> tuple[Tuning, LearnedSpace]:
    """A ridge is judged by the nDCG of its own signal on a smaller head, and k by that of the first pass."""
    histories = [case.viewer.history for case in cases]

    def best_ridge(moments: Moments) -> float:
        def scores(ridge: float) -> Iterator[Floats]:
            links = solve_links(moments.leading(_TUNING_HEAD), ridge, ingredients.tail)
            return (spread(links, history.movies, ingredients.encoder.weights(history.stars)) for history in histories)

        return _choose(_RIDGE_CHOICES, cases, scores)

    tuning = Tuning(link_ridge=best_ridge(ingredients.together))
    if ingredients.in_sequence:
        tuning = tuning._replace(follow_ridge=best_ridge(ingredients.in_sequence))
    space = ingredients.space(tuning)

    def first_pass(count: int) -> Iterator[Floats]:
        trial = space.with_neighbors(count)
        for viewer, _ in cases:
            yield take_survey(space.signals, space.question(viewer, trial.neighbors(viewer))).scores

    neighbors = neighbors or _choose(_NEIGHBOR_CHOICES, cases, first_pass)
    return tuning._replace(neighbors=neighbors), space.with_neighbors(neighbors)


def _choose(choices: Sequence[Choice], cases: list[Case], scores: Callable[[Choice], Iterable[Floats]]) -> Choice:
    """The first choice, unless another beats it by more than noise."""
    gains = np.array([_gains(cases, scores(choice)) for choice in choices])
    leads = gains - gains[0]
    return choices[int(np.argmax(leads.mean(axis=1) - _CLEAR_GAIN * leads.std(axis=1) / np.sqrt(len(cases))))]


def _gains(cases: list[Case], scores: Iterable[Floats]) -> list[float]:
    return [
        ndcg(top(row, LIST_LENGTH, case.viewer.history.movies).movies, case.targets)
        for case, row in zip(cases, scores, strict=False)
    ]


def _examples(span: range, space: LearnedSpace, cases: list[Case]) -> Examples:
    signals, rows = space.signals, []
    for viewer, targets in cases[span.start : span.stop]:
        question = space.question(viewer, space.neighbors(viewer))
        survey = take_survey(signals, question)
        listed, size = features_of(survey.evidence, signals.traits, survey.shortlist).T, len(survey.shortlist)
        features = np.zeros((SHORTLIST, listed.shape[1]), np.float32)
        hits, weights = np.zeros((2, SHORTLIST), np.float32)
        features[:size], hits[:size] = listed, (survey.shortlist[:, None] == targets).any(axis=1)
        weights[:size] = 1 / gain(np.ones(len(targets)))
        rows.append((features, context_of(signals, question), hits, weights, viewer.user_row))
    return Examples(*map(np.array, zip(*rows, strict=True)))


def _score(protocol: str, chosen: Mask, ours: Sums, popular: Sums) -> Score:
    return Score(
        protocol=protocol,
        metric="ndcg@10",
        cases=int(chosen.sum()),
        value=round(float(ours[chosen].mean()), 4),
        baseline="popularity",
        baseline_value=round(float(popular[chosen].mean()), 4),
    )

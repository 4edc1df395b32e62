"""What the blend is trained on: held-out cases, asked of a model that was fitted without them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from offline.fitting.holdout import LIST_LENGTH, Case, gain
from reelkin.base.arrays import Floats, Mask, Offsets
from reelkin.base.selection import ALL, top
from reelkin.data.ratings import Ratings
from reelkin.data.scale import opinions
from reelkin.models.activity.activity import Activity
from reelkin.models.ranker.candidates import Candidates
from reelkin.models.ranker.features import CONTEXT, FEATURES
from reelkin.models.ranker.signals.genres import genre_factors
from reelkin.models.ranker.space import LearnedSpace


class Examples(NamedTuple):
    """One list of candidates for each case, padded to the same length."""

    features: Floats  # (cases, candidates, FEATURES)
    context: Floats  # (cases, CONTEXT)
    hits: Floats  # (cases, candidates): 1 where the movie was a target
    weights: Floats  # (cases, candidates): what a hit is worth to nDCG; 0 for padding
    opinions: Floats  # (cases, candidates): of a hit, less the mean; else NaN
    factors: Floats  # (cases, candidates): from a stated taste
    surges: Floats  # (cases, candidates)
    users: Offsets  # cases of one user stay on one side of a split
    baselines: Floats  # (cases,): the nDCG of the list that needs no model
    protocols: Offsets  # positions in PROTOCOLS

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Asked(NamedTuple):
    """One way to ask a case."""

    protocol: str
    activity: Activity
    allowed: Mask = ALL


PROTOCOLS = ("random", "returning", "live", "stream", "filtered")
BASELINES = {"random": "popularity", "returning": "popularity", "live": "popularity", "stream": "trending"}


def examples_of(space: LearnedSpace, whole: Ratings, cases: list[tuple[Case, list[Asked]]]) -> Examples:
    """`whole` holds the targets' ratings too."""
    config, count = space.config, sum(len(ways) for _, ways in cases)
    shape = count, config.candidates + config.trending_candidates + config.follow_candidates
    hits, weights, held_opinions, factors, surges = np.zeros((5, *shape), np.float32)
    features, context = np.zeros((*shape, len(FEATURES)), np.float32), np.zeros((count, len(CONTEXT)), np.float32)
    users, protocols = np.zeros((2, count), np.int64)
    baselines, at = np.zeros(count, np.float32), 0
    # By movie row, for the case at hand: whether it is a target, and the user's opinion.
    wanted, liked = np.zeros(whole.movie_count, np.float32), np.zeros(whole.movie_count, np.float32)
    for (viewer, targets), ways in cases:
        assert viewer.user_row is not None
        history, active, neighbors = whole.history(viewer.user_row), space.is_active(viewer), space.neighbors(viewer)
        liked[history.movies] = opinions(history.stars, history.kinds, space.scorer.lowest, space.scorer.highest)
        wanted[targets], worth = 1, 1 / gain(np.ones(len(targets)))
        found: dict[int, Candidates] = {}
        for protocol, activity, allowed in ways:
            if id(allowed) not in found:
                found[id(allowed)] = space.first_pass(viewer, active, allowed, neighbors)[1]
            (movies, listed, context[at]), _, chances = space.score(viewer, activity, found[id(allowed)], allowed)
            row = at, slice(len(movies))
            features[row], hits[row], weights[row] = listed.T, wanted[movies], worth
            held_opinions[row] = liked[movies] - activity.mean_opinion
            factors[row] = genre_factors(config, space.scorer.genres, chances, movies)
            surges[row] = activity.signals.surge[movies]
            if protocol in BASELINES:
                plain = activity.trending if protocol == "stream" else activity.popular
                baselines[at] = gain(wanted[top(plain, LIST_LENGTH, viewer.history.movies).movies]) * worth
            users[at], protocols[at] = viewer.user_row, PROTOCOLS.index(protocol)
            at += 1
        wanted[targets] = 0
    held_opinions[hits == 0] = np.nan
    return Examples(features, context, hits, weights, held_opinions, factors, surges, users, baselines, protocols)

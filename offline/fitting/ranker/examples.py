"""What the blend is trained on: held-out cases, asked of a model that was fitted without them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from offline.fitting.holdout import LIST_LENGTH, Case, gain
from reelkin.base.arrays import Floats, Mask, Offsets
from reelkin.base.selection import ALL, top
from reelkin.models.activity.activity import Activity
from reelkin.models.ranker.candidates import Candidates
from reelkin.models.ranker.features import CONTEXT, FEATURES
from reelkin.models.ranker.space import LearnedSpace


class Examples(NamedTuple):
    """One list of candidates for each case, padded to the same length."""

    features: Floats  # (cases, FEATURES, candidates)
    context: Floats  # (cases, CONTEXT)
    hits: Floats  # (cases, candidates): 1 where the movie was a target
    weights: Floats  # (cases, candidates): what a hit is worth to nDCG; 0 for padding
    genre_factors: Floats  # (cases, candidates): see `Scored`
    least_chances: Floats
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


def examples_of(space: LearnedSpace, cases: list[tuple[Case, list[Asked]]]) -> Examples:
    config, count = space.config, sum(len(ways) for _, ways in cases)
    shape = count, config.candidates + config.trending_candidates + config.follow_candidates
    hits, weights, factors, least_chances = np.zeros((4, *shape), np.float32)
    features, context = (
        np.zeros((count, len(FEATURES), shape[1]), np.float32),
        np.zeros((count, len(CONTEXT)), np.float32),
    )
    users, protocols = np.zeros((2, count), np.int64)
    baselines, at = np.zeros(count, np.float32), 0
    wanted = np.zeros(len(space.encoder.places), np.float32)  # by movie row: 1 for a target of the case at hand
    for (viewer, targets), ways in cases:
        active, located = space.is_active(viewer), space.locate(viewer)
        wanted[targets], worth = 1, 1 / gain(np.ones(len(targets)))
        found: dict[int, Candidates] = {}
        for protocol, activity, allowed in ways:
            if id(allowed) not in found:
                found[id(allowed)] = space.first_pass(viewer, active, allowed, located)[1]
            scored = space.score(viewer, activity, found[id(allowed)], allowed)
            movies, listed, context[at] = scored.input
            row = at, slice(len(movies))
            features[at, :, : len(movies)], hits[row], weights[row] = listed, wanted[movies], worth
            factors[row], least_chances[row] = scored.genre_factors, scored.least_chances
            if protocol in BASELINES:
                plain = activity.trending if protocol == "stream" else activity.popular
                baselines[at] = gain(wanted[top(plain, LIST_LENGTH, viewer.history.movies).movies]) * worth
            users[at], protocols[at] = viewer.user_row or 0, PROTOCOLS.index(protocol)
            at += 1
        wanted[targets] = 0
    return Examples(features, context, hits, weights, factors, least_chances, users, baselines, protocols)

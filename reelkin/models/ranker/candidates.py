"""The first pass: from every allowed movie to a few candidates, with what the viewer's history says for each.

It rests on the build alone, so the build keeps its result for each stored user.
"""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Mask, Rows, Times
from reelkin.base.kernels import kernel
from reelkin.base.selection import eligible, highest
from reelkin.base.tags import stored
from reelkin.models.config import RankerConfig
from reelkin.models.ranker.encoder import Query
from reelkin.models.ranker.signals import neighbor_votes
from reelkin.models.ranker.signals.genres import Genres, genre_chances
from reelkin.models.ranker.signals.item_weights import (
    EASE_FEATURES,
    NEXT_FEATURES,
    Bytes,
    ItemWeights,
    spread,
    write_evidence,
)
from reelkin.models.ranker.signals.neighbor_votes import NeighborVotes, vote
from reelkin.models.tastes import Tastes, taste_of

# `personal` is the first pass's score without the prior, and `taste` what the rating model's factors add to an opinion.
FEATURES = ("personal", "taste", *neighbor_votes.FEATURES, *EASE_FEATURES, *NEXT_FEATURES)

_COUNT = len(FEATURES)
_VOTES, _EASE, _NEXT = (FEATURES.index(names[0]) for names in (neighbor_votes.FEATURES, EASE_FEATURES, NEXT_FEATURES))
_FAVORED = 0.1  # a genre with this chance gets candidates of its own


@stored("signals")
class Signals(NamedTuple):
    votes: NeighborVotes
    ease: ItemWeights
    next_item: ItemWeights  # its window is 0 where the data is undated
    tastes: Tastes
    priors: Floats  # the activity's, as of the build
    rated: int  # how many movies have a watcher


class Candidates(NamedTuple):
    """A feature is the signed square root of its signal, which evens out the scale, at a byte each."""

    movies: Rows  # padded with -1
    evidence: Bytes  # (FEATURES, movies)
    steps: Floats  # by feature: what one unit of its bytes is worth


@kernel
def first_pass(
    config: RankerConfig, signals: Signals, genres: Genres, query: Query, seen: Rows, stars: Floats, times: Times,
    kinds: Kinds, active: bool, neighbors: Rows, similarities: Floats, allowed: Mask,
) -> tuple[Floats, Candidates]:  # fmt: skip
    """Every movie's personal score, which sums the signals, each standardized over all movies. Also the candidates.

    An empty `allowed` allows all.
    """
    priors = signals.priors[int(active)]
    mix = config.undated_mix if not signals.next_item.window else config.active_mix if active else config.returning_mix
    # A lukewarm history says less, whatever standardizing makes of it.
    conviction = 0.0
    for weight in query.weights:
        conviction = max(conviction, min(abs(float(weight)), 1.0))
    votes = vote(signals.votes, neighbors, similarities, config.nearest, len(priors))
    personal = np.zeros(len(priors), np.float32)
    _add_standardized(personal, votes[0], conviction * mix[0], signals.rated)
    _add_standardized(personal, spread(signals.ease, query), conviction * mix[1], signals.rated)
    if signals.next_item.window:
        _add_standardized(personal, spread(signals.next_item, query), conviction * mix[2], signals.rated)

    chances = genre_chances(config, genres, seen, times, query.all_weights)
    movies = _choose(personal, priors, seen, allowed, genres, chances, config.candidates)
    evidence = np.zeros((_COUNT, len(movies)), np.float32)
    tastes = taste_of(signals.tastes, seen, stars, kinds, movies)
    for at, movie in enumerate(movies):
        evidence[0, at], evidence[1, at] = personal[movie], tastes[at]
        evidence[_VOTES, at], evidence[_VOTES + 1, at] = votes[0, movie], votes[1, movie]
    write_evidence(signals.ease, query, movies, evidence[_EASE:_NEXT])
    write_evidence(signals.next_item, query, movies, evidence[_NEXT:])
    return personal, _packed(movies, evidence, config.candidates)


@kernel
def _add_standardized(scores: Floats, signal: Floats, part: float, rated: int) -> None:
    """Add `signal`, centered, at a spread of `part`."""
    total, squares = np.float32(0), np.float32(0)
    for movie in range(len(signal)):
        total += signal[movie]
        squares += signal[movie] * signal[movie]
    mean = total / np.float32(rated)
    variance = squares / rated - 0.99 * mean * mean  # short of the whole mean, so that a flat signal stays flat
    gain = np.float32(part / np.sqrt(variance) if variance > 1e-20 else 0)
    for movie in range(len(signal)):
        scores[movie] += gain * (signal[movie] - mean)


@kernel
def _choose(
    personal: Floats, priors: Floats, seen: Rows, allowed: Mask, genres: Genres, chances: Floats, count: int
) -> Rows:
    """The best by personal score plus prior. Where a genre is favored, its movies get half of the places."""
    scores = np.empty(len(personal), np.float32)
    for movie in range(len(scores)):
        scores[movie] = personal[movie] + priors[movie]
    scores = eligible(scores, seen, allowed)
    favored = 0
    for genre in range(len(chances)):
        favored |= int(chances[genre] > _FAVORED) << genre
    if favored:
        within = np.empty(len(scores), np.float32)
        for movie in range(len(scores)):
            within[movie] = scores[movie] if genres.bits[movie] & favored else -np.inf
        for movie in highest(within, count // 2):
            scores[movie] += 1e4
    return highest(scores, count)


@kernel
def _packed(movies: Rows, evidence: Floats, count: int) -> Candidates:
    padded = np.full(count, -1, np.int32)
    packed, steps = np.zeros((len(evidence), count), np.int8), np.empty(len(evidence), np.float32)
    for at in range(len(movies)):
        padded[at] = movies[at]
    for feature in range(len(evidence)):
        largest = np.float32(1e-20)
        for at in range(len(movies)):
            largest = max(largest, abs(evidence[feature, at]))
        steps[feature], scale = np.sqrt(largest) / 127, np.float32(127 * 127) / largest
        for at in range(len(movies)):
            root = np.sqrt(abs(evidence[feature, at]) * scale) + np.float32(0.5)
            packed[feature, at] = np.int32(root if evidence[feature, at] > 0 else -root)
    return Candidates(padded, packed, steps)

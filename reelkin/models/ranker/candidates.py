"""The first pass: from every allowed movie to a few candidates, with what the viewer's history says for each.

It rests on the build alone, so the build keeps its result for each stored user.
"""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Mask, Rows, Times
from reelkin.base.handle import Handle
from reelkin.base.kernels import kernel
from reelkin.base.selection import highest
from reelkin.base.tags import stored
from reelkin.models.config import RankerConfig
from reelkin.models.ranker.encoder import Query
from reelkin.models.ranker.signals import embedding, neighbor_votes, taste
from reelkin.models.ranker.signals.embedding import write_nearness
from reelkin.models.ranker.signals.genres import Bits, Genres, genre_chances
from reelkin.models.ranker.signals.item_weights import (
    EASE_FEATURES,
    NEXT_FEATURES,
    Bytes,
    ItemWeights,
    spread,
    write_evidence,
)
from reelkin.models.ranker.signals.neighbor_votes import NeighborVotes, vote
from reelkin.models.ranker.signals.taste import Taste, write_taste

# `personal` is the first pass's score without the prior.
FEATURES = ("personal", *taste.FEATURES, *embedding.FEATURES, *neighbor_votes.FEATURES, *EASE_FEATURES, *NEXT_FEATURES)

_COUNT = len(FEATURES)
_TASTE, _EMBEDDING, _VOTES, _EASE, _NEXT = (
    FEATURES.index(names[0])
    for names in (taste.FEATURES, embedding.FEATURES, neighbor_votes.FEATURES, EASE_FEATURES, NEXT_FEATURES)
)
_FAVORED = 0.1  # a genre with this chance gets candidates of its own


@stored("signals")
class Signals(NamedTuple):
    votes: NeighborVotes
    ease: ItemWeights
    next_item: ItemWeights  # its window is 0 where the data is undated
    taste: Taste
    projection: Floats  # the encoder's
    rows: Rows  # by place: the movie's row
    priors: Floats  # (2, places): the activity's, as of the build


class Candidates(NamedTuple):
    """A feature is the signed square root of its signal, which evens out the scale, at a byte each."""

    movies: Rows  # padded with -1
    evidence: Bytes  # (FEATURES, movies)
    steps: Floats  # by feature: what one unit of its bytes is worth


@kernel
def first_pass(
    model: Handle[tuple[RankerConfig, Signals, Genres]], query: Query, seen: Rows, stars: Floats, times: Times,
    kinds: Kinds, active: bool, neighbors: Rows, similarities: Floats, allowed: Mask, rounds: int,
) -> tuple[Floats, Candidates]:  # fmt: skip
    """The personal score of every place, which sums the standardized signals, and the candidates.

    An empty `allowed` allows all. Each of the `rounds` finds the next `config.candidates`.
    """
    config, signals, genres = model.value
    rows, (places, weights, residuals, vector, all_weights) = signals.rows, query
    mix = config.undated_mix if not signals.next_item.window else config.active_mix if active else config.returning_mix
    # A lukewarm history says less, whatever standardizing makes of it.
    conviction = 0.0
    for weight in weights:
        conviction = max(conviction, min(abs(float(weight)), 1.0))
    votes, near_votes = vote(signals.votes, neighbors, similarities, config.nearest, len(rows))
    personal = np.zeros(len(rows), np.float32)
    _add_standardized(personal, votes, conviction * mix[0])
    _add_standardized(personal, spread(signals.ease, places, weights), conviction * mix[1])
    if signals.next_item.window:
        _add_standardized(personal, spread(signals.next_item, places, weights), conviction * mix[2])

    chances = genre_chances(config, genres, seen, times, all_weights)
    priors = signals.priors[int(active)]
    best = _choose(personal, priors, rows, places, allowed, genres.bits, chances, config.candidates, rounds)
    movies, evidence = np.empty(len(best), np.int32), np.zeros((_COUNT, len(best)), np.float32)
    for at in range(len(best)):
        movies[at], evidence[0, at] = rows[best[at]], personal[best[at]]
        evidence[_VOTES, at], evidence[_VOTES + 1, at] = votes[best[at]], near_votes[best[at]]
    write_taste(signals.taste, seen, stars, kinds, movies, evidence[_TASTE])
    write_nearness(signals.projection, vector, best, evidence[_EMBEDDING:])
    write_evidence(signals.ease, places, weights, residuals, best, evidence[_EASE:])
    write_evidence(signals.next_item, places, weights, residuals, best, evidence[_NEXT:])
    return personal, _packed(movies, evidence, config.candidates, rounds)


@kernel
def _add_standardized(scores: Floats, signal: Floats, part: float) -> None:
    """Add `signal`, centered, at a spread of `part`."""
    total, squares = np.float32(0), np.float32(0)
    for place in range(len(signal)):
        total += signal[place]
        squares += signal[place] * signal[place]
    mean = total / np.float32(len(signal))
    variance = squares / len(signal) - 0.99 * mean * mean  # short of the whole mean, so that a flat signal stays flat
    gain = np.float32(part / np.sqrt(variance) if variance > 1e-20 else 0)
    for place in range(len(signal)):
        scores[place] += gain * (signal[place] - mean)


@kernel
def _choose(
    personal: Floats, priors: Floats, rows: Rows, seen: Rows, allowed: Mask, bits: Bits, chances: Floats, count: int,
    rounds: int,
) -> Rows:  # fmt: skip
    """The places that are best by personal score plus prior. A favored genre gets at least half of each round."""
    scores = np.empty(len(personal), np.float32)
    for place in range(len(scores)):
        scores[place] = personal[place] + priors[place]
    for place in range(len(scores) if len(allowed) else 0):
        scores[place] = scores[place] if allowed[np.uint32(rows[place])] else -np.inf
    for place in seen:
        scores[place] = -np.inf
    favored = 0
    for genre in range(len(chances)):
        favored |= int(chances[genre] > _FAVORED) << genre
    best, size = np.empty(count * rounds, np.int32), 0
    for _ in range(rounds):
        if favored:
            within = np.empty(len(scores), np.float32)
            for place in range(len(scores)):
                within[place] = scores[place] if bits[np.uint32(rows[place])] & favored else -np.inf
            for place in highest(within, count // 2):
                scores[place] += 1e4
        for place in highest(scores, count):
            best[size], scores[place] = place, -np.inf
            size += 1
    return best[:size]


@kernel
def _packed(movies: Rows, evidence: Floats, count: int, rounds: int) -> Candidates:
    """The first round sets the steps, so that its bytes are the same however many follow."""
    padded = np.empty(count * rounds, np.int32)
    packed, steps = np.zeros((len(evidence), len(padded)), np.int8), np.empty(len(evidence), np.float32)
    for at in range(len(padded)):
        padded[at] = movies[at] if at < len(movies) else -1
    for feature in range(len(evidence)):
        largest = np.float32(1e-20)
        for at in range(min(len(movies), count)):
            largest = max(largest, abs(evidence[feature, at]))
        steps[feature], scale = np.sqrt(largest) / 127, np.float32(127 * 127) / largest
        for at in range(len(movies)):
            root = np.sqrt(min(abs(evidence[feature, at]), largest) * scale) + np.float32(0.5)
            packed[feature, at] = np.int32(root if evidence[feature, at] > 0 else -root)
    return Candidates(padded, packed, steps)

"""The signals for a history, and the first pass that turns them into a shortlist."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows, Times
from reelkin.base.kernels import kernel
from reelkin.base.selection import best_of
from reelkin.base.tags import stored
from reelkin.models.ranker.links import Links, add_evidence, spread
from reelkin.models.votes import add_votes

SHORTLIST = 64
ACTIVE_SECONDS = 3_600
NEAREST = 16  # the neighbors whose votes are also counted apart
FIRST_PASS, NEAR_VOTES, VOTES, LINK_KINDS = range(4)  # the kinds of evidence; those of `follows` come last

# What votes, links and follows count in the first pass: on undated data, for a returning viewer, for an active one.
_MIXES = np.array([[1, 1, 0], [0.5, 0.5, 0.5], [0.5, 0.5, 2]])


@stored("signals")
class Signals(NamedTuple):
    user_offsets: Offsets  # with `user_movies`, every stored history
    user_movies: Rows
    links: Links  # what is watched together
    follows: Links  # what is watched next; its window is 0 where the data is undated
    traits: Floats  # (movies, traits): log popularity first, then trends and the mean rating
    priors: Floats  # (2, movies): what the first pass adds for someone who returns, and for someone active
    latest: float  # when the data ends


class Question(NamedTuple):
    movies: Rows  # the history
    weights: Floats  # of each of its movies
    times: Times
    active: bool
    voters: Rows  # the neighbors
    similarities: Floats


class Survey(NamedTuple):
    """The first pass."""

    shares: Floats  # each voter's part of the whole vote
    gains: Floats  # what the votes, the links and the follows were multiplied by
    scores: Floats  # by movie row
    shortlist: Rows  # the best unseen movies
    evidence: Floats  # (kinds, shortlist)


@kernel
def take_survey(signals: Signals, question: Question) -> Survey:
    """score = prior + the sum of the signals, each standardized over all movies and weighted by its part in the mix."""
    user_offsets, user_movies, links, follows, _, priors, _ = signals
    movies, weights, _, active, voters, similarities = question
    shares = _shares(user_offsets, voters, similarities)
    near_votes = np.zeros(priors.shape[1], np.float32)
    add_votes(user_offsets, user_movies, voters[:NEAREST], shares[:NEAREST], near_votes)
    votes = near_votes.copy()
    add_votes(user_offsets, user_movies, voters[NEAREST:], shares[NEAREST:], votes)

    # A lukewarm history says less, whatever standardizing makes of it.
    conviction = 0.0
    for weight in weights:
        conviction = max(conviction, min(abs(float(weight)), 1.0))
    mix = _MIXES[(follows.window > 0) + active]
    scores, gains = priors[int(active)].copy(), np.zeros(3, np.float32)
    gains[0] = _add_scaled(scores, votes, conviction * mix[0])
    gains[1] = _add_scaled(scores, spread(links, movies, weights), conviction * mix[1])
    if follows.window:
        gains[2] = _add_scaled(scores, spread(follows, movies, weights), conviction * mix[2])

    shortlist = best_of(scores, min(SHORTLIST, len(scores)), movies)
    evidence = link_evidence(links, follows, movies, weights, shortlist, 1)[0]
    for at, movie in enumerate(shortlist):
        evidence[FIRST_PASS, at], evidence[NEAR_VOTES, at] = scores[movie], near_votes[movie]
        evidence[VOTES, at] = votes[movie]
    return Survey(shares, gains, scores, shortlist, evidence)


@kernel
def link_evidence(links: Links, follows: Links, movies: Rows, weights: Floats, targets: Rows, layers: int) -> Floats:
    """Shape (layers, kinds, targets), with the kinds before `LINK_KINDS` left at 0. See `add_evidence`."""
    follow_kinds = LINK_KINDS + 2 + len(links.decays)
    kinds = follow_kinds + (2 + len(follows.decays) if follows.window else 0)
    sums = np.zeros((layers, kinds, len(targets)), np.float32)
    for table, first_kind in ((links, LINK_KINDS), (follows, follow_kinds)):
        add_evidence(table, movies, weights, targets, sums, first_kind)
    return sums


@kernel
def features_of(evidence: Floats, traits: Floats, targets: Rows) -> Floats:
    """Shape (features, targets): signed square roots of the evidence, which even out its scale, then the traits."""
    features = np.empty((len(evidence) + traits.shape[1], len(targets)), np.float32)
    for kind in range(len(evidence)):
        for at in range(len(targets)):
            root = np.sqrt(abs(evidence[kind, at]))
            features[kind, at] = root if evidence[kind, at] > 0 else -root
    for at in range(len(targets)):
        for trait in range(traits.shape[1]):
            features[len(evidence) + trait, at] = traits[np.uint32(targets[at]), trait]
    return features


@kernel
def context_of(signals: Signals, question: Question) -> Floats:
    """What holds for a whole list: 1, log length, and the history's mean of the first two traits.

    Dated data adds whether the viewer is active, the history's span, and how long before the data's end it stops.
    """
    window, traits, times = signals.follows.window, signals.traits, question.times
    context, counted = np.zeros(7 if window else 4, np.float32), question.movies[-window:]
    context[0], context[1] = 1, np.log(len(times))
    for movie in counted:
        context[2] += traits[movie, 0] / len(counted)
        context[3] += traits[movie, 1] / len(counted)
    if window:
        context[4] = question.active
        for at, seconds in ((5, times[-1] - times[0]), (6, signals.latest - times[-1])):
            context[at] = np.log1p(seconds / 3_600) if seconds > 0 else 0
    return context


@kernel
def _shares(offsets: Offsets, users: Rows, similarities: Floats) -> Floats:
    """similarity^2 / sqrt(the neighbor's history length), summing to 1."""
    shares, total = np.empty(len(users), np.float32), 1e-30
    for at in range(len(users)):
        shares[at] = max(similarities[at], 0) ** 2 / np.sqrt(offsets[users[at] + 1] - offsets[users[at]])
        total += shares[at]
    for at in range(len(users)):
        shares[at] /= total
    return shares


@kernel
def _add_scaled(scores: Floats, signal: Floats, part: float) -> float:
    """Add `signal`, centered, at a spread of `part`. Returns the factor."""
    total, squares = np.float32(0), np.float32(0)
    for movie in range(len(signal)):
        total += signal[movie]
        squares += signal[movie] * signal[movie]
    mean = total / np.float32(len(signal))
    variance = squares / len(signal) - 0.99 * mean * mean  # short of the whole mean, so that a flat signal stays flat
    gain = np.float32(part / np.sqrt(variance) if variance > 1e-20 else 0)
    for movie in range(len(signal)):
        scores[movie] += gain * (signal[movie] - mean)
    return float(gain)

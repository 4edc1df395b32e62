"""The signals for a history, and the first pass that turns them into a shortlist."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reelkin.arrays import Floats, Offsets, Rows, Times, kernel
from reelkin.history import Ratings
from reelkin.neighbors import Neighbors
from reelkin.selection import top
from reelkin.spaces.base import Viewer
from reelkin.spaces.learned.links import Links
from reelkin.votes import count_votes, trace_votes

SHORTLIST = 100
ACTIVE_SECONDS = 3_600

_NEAREST = 25
# What votes, links and follows count in the first pass, each scaled to unit spread.
_UNDATED_MIX, _RETURNING_MIX, _ACTIVE_MIX = (1.0, 1.0), (0.5, 0.5, 0.5), (0.5, 0.5, 2.0)


class Survey(NamedTuple):
    """The first pass for one viewer."""

    movies: Rows  # the history
    times: Times
    weights: Floats  # of each of its movies
    active: bool
    voters: Rows
    shares: Floats  # each voter's part of the whole vote
    near_votes: Floats  # by movie row, from the nearest few alone
    votes: Floats
    gains: list[float]  # what each signal was multiplied by
    scores: Floats  # by movie row
    shortlist: Rows  # the best unseen movies


@dataclass(frozen=True)
class Signals:
    ratings: Ratings
    links: Links  # what is watched together
    follows: Links | None  # what is watched next; None: the data is undated
    traits: Floats  # (movies, traits): popularity, mean rating and trends
    priors: Floats  # (2, movies): what the first pass adds for someone who returns, and for someone active
    latest: float  # when the data ends

    def survey(self, viewer: Viewer, weights: Floats, neighbors: Neighbors) -> Survey:
        movies, voters = viewer.history.movies, neighbors.users
        active = self.is_active(viewer)
        shares = _shares(self.ratings.offsets, voters, neighbors.similarities)
        near_votes = count_votes(self.ratings, voters[:_NEAREST], shares[:_NEAREST])
        votes = count_votes(self.ratings, voters[_NEAREST:], shares[_NEAREST:])
        votes += near_votes
        signals = [votes, *(links.spread(movies, weights) for links in self._tables())]
        mix = _UNDATED_MIX if self.follows is None else _ACTIVE_MIX if active else _RETURNING_MIX
        scores = self.priors[int(active)].copy()
        gains = [_add_scaled(scores, signal, part, weights) for signal, part in zip(signals, mix, strict=True)]
        shortlist = top(scores.copy(), SHORTLIST, movies).movies
        return Survey(
            movies, viewer.history.times, weights, active, voters, shares, near_votes, votes, gains, scores, shortlist
        )

    def is_active(self, viewer: Viewer) -> bool:
        return self.follows is not None and bool(viewer.now - viewer.history.times[-1] < ACTIVE_SECONDS)

    def evidence(self, survey: Survey) -> Floats:
        """Shape (kinds, shortlist): the first score, the two counts of votes, then the sums of each table of links."""
        movies, shortlist = survey.movies, survey.shortlist
        counted = np.array([survey.scores[shortlist], survey.near_votes[shortlist], survey.votes[shortlist]])
        linked = [links.evidence(movies, survey.weights, shortlist)[0] for links in self._tables()]
        return np.concatenate([counted, *linked])

    def terms(self, survey: Survey, targets: Rows) -> Floats:
        """Shape (history, kinds, targets): the part of `evidence` that each movie of the history brought."""
        movies, weights = survey.movies, survey.weights
        # Sharing a rare movie says more about why someone is a neighbor than sharing a hit does.
        claims = weights * np.exp(-0.5 * self.traits[movies, 0])
        near_votes, far_votes = (
            trace_votes(self.ratings, survey.voters[part], survey.shares[part], movies, claims, targets)
            for part in (slice(_NEAREST), slice(_NEAREST, None))
        )
        votes = near_votes + far_votes
        linked = [links.evidence(movies, weights, targets, apart=True) for links in self._tables()]
        signals = [votes, *(sums[:, 0] for sums in linked)]
        first = sum(gain * signal for gain, signal in zip(survey.gains, signals, strict=True))
        return np.concatenate([np.stack([first, near_votes, votes], axis=1), *linked], axis=1)

    def features(self, evidence: Floats, targets: Rows) -> Floats:
        """Shape (targets, features): signed square roots of the evidence, which even out its scale, then traits."""
        return _features(evidence, self.traits, targets)

    def context(self, survey: Survey) -> Floats:
        """What holds for the whole list: 1, log length, and the history's mean of the first two traits.

        Dated data adds whether the viewer is active, the history's span, and how long before the data's end it stops.
        """
        if self.follows is None:
            return _context(survey.movies, len(survey.movies), self.traits, 0)
        context, times = _context(survey.movies, self.follows.window, self.traits, 3), survey.times
        context[-3:] = survey.active, _log_hours(times[-1] - times[0]), _log_hours(self.latest - times[-1])
        return context

    def _tables(self) -> tuple[Links, ...]:
        return (self.links,) if self.follows is None else (self.links, self.follows)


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
def _add_scaled(scores: Floats, signal: Floats, part: float, weights: Floats) -> float:
    """Add `signal`, centered, at a spread of `part`, or less for a lukewarm history. Returns the factor."""
    total, squares, conviction = np.float32(0), np.float32(0), 0.0
    for movie in range(len(signal)):
        total += signal[movie]
        squares += signal[movie] * signal[movie]
    for weight in weights:
        conviction = max(conviction, abs(float(weight)))
    mean = total / np.float32(len(signal))
    variance = squares / len(signal) - 0.99 * mean * mean
    gain = np.float32(part * min(conviction, 1) / np.sqrt(variance) if variance > 1e-20 else 0)
    for movie in range(len(signal)):
        scores[movie] += gain * (signal[movie] - mean)
    return float(gain)


@kernel
def _features(evidence: Floats, traits: Floats, targets: Rows) -> Floats:
    kinds = len(evidence)
    features = np.empty((len(targets), kinds + traits.shape[1]), np.float32)
    for at in range(len(targets)):
        for kind in range(kinds):
            features[at, kind] = np.copysign(np.sqrt(abs(evidence[kind, at])), evidence[kind, at])
        for trait in range(traits.shape[1]):
            features[at, kinds + trait] = traits[targets[at], trait]
    return features


@kernel
def _context(movies: Rows, window: int, traits: Floats, spare: int) -> Floats:
    context, latest = np.zeros(4 + spare, np.float32), movies[-window:]
    context[0], context[1] = 1, np.log(len(movies))
    for movie in latest:
        context[2] += traits[movie, 0] / len(latest)
        context[3] += traits[movie, 1] / len(latest)
    return context


def _log_hours(seconds: float) -> float:
    return math.log1p(seconds / 3_600) if seconds > 0 else 0.0

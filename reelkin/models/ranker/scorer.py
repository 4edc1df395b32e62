"""From the features of any candidates to their scores: the chance of a watch, times the chance of liking it."""

from collections.abc import Mapping, Sequence
from enum import Flag, auto
from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.kernels import brief_kernel
from reelkin.base.tags import stored
from reelkin.models.liking import USUAL_SLACK, liking_chances
from reelkin.models.ranker.blend import Blend

CONTEXT = ("constant", "length", "mean_popularity", "mean_trend", "active", "span", "idle", "drift")

_LENGTH = CONTEXT.index("length")
_PLAIN_OFFSET = -6.0  # brings the root of a plain score to about the size of real log odds
_LOWEST_ODDS = -20.0


class Use(Flag):
    """What the scorer does with a feature."""

    NONE = 0
    ROOT = auto()  # the blend reads its signed square root, which evens out a sum with a long tail
    AS_IS = auto()  # the blend reads it
    OPINION = auto()  # adds to the opinion that the viewer is expected to have, from -1 to 1
    FLOOR = auto()  # the least chance of a watch, for what past ratings hold no example of


class Feature(NamedTuple):
    name: str
    use: Use = Use.ROOT
    weight: float = 0.0  # in the plain score


@stored("scorer")
class Scorer(NamedTuple):
    """A feature matrix has a row for each of `names`, and a column for each candidate.

    The *plain score* is a weighted sum of features. It is the blend's first input, and takes the blend's place where
    there was too little data to fit one, or for a history that is shorter than any that the fit saw.
    """

    sources: tuple[tuple[str, int, int], ...]  # each one's name, and where its rows start and stop
    names: tuple[str, ...]
    weights: Floats
    rooted: Rows  # the rows for each use
    as_is: Rows
    opinions: Rows
    floors: Rows
    opinion_spread: float
    slack: float = USUAL_SLACK
    blend: Blend | None = None
    bounds: Floats | None = None  # (2, CONTEXT): the range that the blend's fit saw

    @classmethod
    def of(cls, sources: Mapping[str, Sequence[Feature]], opinion_spread: float) -> Self:
        """With no blend yet."""
        features = [feature for own in sources.values() for feature in own]
        stops = np.cumsum(list(map(len, sources.values()))).tolist()
        spans = tuple((name, stop - len(sources[name]), stop) for name, stop in zip(sources, stops, strict=True))
        names, weights = tuple(one.name for one in features), np.array([one.weight for one in features], np.float32)
        rows = [np.flatnonzero([use in one.use for one in features]).astype(np.int32) for use in Use]
        return cls(spans, names, weights, rows[0], rows[1], rows[2], rows[3], opinion_spread)

    def inputs(self, features: Floats) -> Floats:
        """What the blend reads: the plain score's root, then the rooted features, then those that stay as they are."""
        inputs = np.zeros((1 + len(self.rooted) + len(self.as_is), features.shape[1]), np.float32)
        _write_inputs(features, self.weights, self.rooted, self.as_is, inputs)
        return inputs

    def scores(self, features: Floats, context: Floats, watched: Mask) -> Floats:
        """The blend knows only movies that someone has `watched`. Any other has the chance that its floors give it."""
        inputs, trust = self.inputs(features), 0.0
        odds = inputs[0]
        if self.blend is not None and self.bounds is not None:
            bounded = np.empty_like(context)
            trust = _bound(context, self.bounds, bounded)
            odds = self.blend.log_odds(inputs, bounded)
        scores, own = np.empty(len(odds), np.float32), np.zeros(len(odds), np.float32)
        _write_chances(features, inputs[0], odds, trust, watched, self.floors, self.opinions, scores, own)
        scores *= liking_chances(features[self.names.index("liking")], own, self.opinion_spread, self.slack)
        return scores


@brief_kernel
def _write_inputs(features: Floats, weights: Floats, rooted: Rows, as_is: Rows, inputs: Floats) -> None:
    size = features.shape[1]
    for row in range(len(weights)):
        for at in range(size if weights[row] else 0):
            inputs[0, at] += weights[row] * features[row, at]
    for row in range(1, len(inputs)):
        feature = rooted[row - 1] if row <= len(rooted) else as_is[row - 1 - len(rooted)]
        for at in range(size):
            inputs[row, at] = features[feature, at]
    for row in range(1 + len(rooted)):
        for at in range(size):
            inputs[row, at] = np.copysign(np.sqrt(abs(inputs[row, at])), inputs[row, at])


@brief_kernel
def _bound(context: Floats, bounds: Floats, bounded: Floats) -> float:
    """Returns how far to trust the blend: the history's length as a share of the shortest that it saw."""
    for kind in range(len(context)):
        bounded[kind] = min(max(context[kind], bounds[0, kind]), bounds[1, kind])
    trust: float = np.exp(min(context[_LENGTH] - bounds[0, _LENGTH], 0.0))
    return trust


@brief_kernel
def _write_chances(
    features: Floats, plain: Floats, odds: Floats, trust: float, watched: Mask, floors: Rows, opinions: Rows,
    chances: Floats, own: Floats,
) -> None:  # fmt: skip
    """The chance of a watch, and in `own` the sum of the opinion features."""
    for at in range(len(odds)):
        mixed = np.float32(max(trust * odds[at] + (1 - trust) * (plain[at] + _PLAIN_OFFSET), _LOWEST_ODDS))
        chances[at] = watched[at] / (1 + np.exp(-mixed))
        for row in floors:
            chances[at] = max(chances[at], features[row, at])
        for row in opinions:
            own[at] += features[row, at]

"""From the features of any candidates to their scores: the chance of a watch, times the chance of liking it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Rows
from reelkin.base.handle import Handle, handle
from reelkin.base.kernels import brief_kernel
from reelkin.base.tags import stored
from reelkin.models.liking import USUAL_SLACK, liking_chance
from reelkin.models.ranker.blend import UNITS, Blend, forward

CONTEXT = ("constant", "length", "mean_popularity", "mean_trend", "active", "span", "idle")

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


class _Weights(NamedTuple):
    """A scorer, as its kernels read it."""

    plain: Floats
    rooted: Rows
    as_is: Rows
    opinions: Rows
    floors: Rows
    liking: int
    watchers: int
    counter: int
    opinion_spread: float
    slack: float
    lean: float
    blend: Blend
    bounds: Floats


@stored("scorer")
@dataclass(frozen=True)
class Scorer:
    """A feature matrix has a row for each of `names`, and a column for each candidate.

    The *plain score* is a weighted sum of features. It is the blend's first input, and takes the blend's place where
    there was too little data to fit one, or for a history that is shorter than any that the fit saw.
    """

    sources: tuple[tuple[str, int, int], ...]  # each one's name, and where its rows start and stop
    names: tuple[str, ...]
    uses: tuple[int, ...]
    weights: Floats
    opinion_spread: float
    slack: float = USUAL_SLACK
    lean: float = 0.0  # the part of the log odds that goes by recent watches alone, where validation finds that better
    blend: Blend | None = None
    bounds: Floats | None = None  # (2, CONTEXT): the range that the blend's fit saw

    @classmethod
    def of(cls, sources: Mapping[str, Sequence[Feature]], opinion_spread: float) -> Self:
        """With no blend yet."""
        features = [feature for own in sources.values() for feature in own]
        stops = np.cumsum(list(map(len, sources.values()))).tolist()
        spans = tuple((name, stop - len(sources[name]), stop) for name, stop in zip(sources, stops, strict=True))
        names, uses = tuple(one.name for one in features), tuple(one.use.value for one in features)
        return cls(spans, names, uses, np.array([one.weight for one in features], np.float32), opinion_spread)

    @cached_property
    def origins(self) -> NDArray[np.object_]:
        """The names of the sources, then one for a candidate that none of them gave, and one for a theme's."""
        return np.array([*(name for name, _, _ in self.sources), "rest", "theme"], object)

    def inputs(self, features: Floats) -> Floats:
        """What the blend reads: the plain score's root, then the rooted features, then those that stay as they are."""
        return _inputs(self._handle, features)

    def scores(self, features: Floats, context: Floats) -> Floats:
        """The blend knows only movies that someone has watched. Any other has the chance that its floors give it."""
        return _scores(self._handle, features, context)

    @cached_property
    def _handle(self) -> Handle[_Weights]:
        rooted, as_is, opinions, floors = (np.flatnonzero(np.array(self.uses) & use.value).astype("i4") for use in Use)
        blend = self.blend or Blend(*(np.empty((0,) * rank, np.float32) for rank in (2, 1, 2, 2, 2)))
        bounds = np.full((2, len(CONTEXT)), np.inf, np.float32) if self.bounds is None else self.bounds
        rows = rooted, as_is, opinions, floors, *map(self.names.index, ("liking", "watchers", "counter"))
        return handle(_Weights._make((self.weights, *rows, self.opinion_spread, self.slack, self.lean, blend, bounds)))


@brief_kernel
def _inputs(scorer: Handle[_Weights], features: Floats) -> Floats:
    plain, rooted, as_is, size = scorer.value.plain, scorer.value.rooted, scorer.value.as_is, features.shape[1]
    inputs = np.zeros((1 + len(rooted) + len(as_is), size), np.float32)
    for row in range(len(plain)):
        for at in range(size if plain[row] else 0):
            inputs[0, at] += plain[row] * features[row, at]
    for row in range(1, len(inputs)):
        feature = rooted[row - 1] if row <= len(rooted) else as_is[row - 1 - len(rooted)]
        for at in range(size):
            inputs[row, at] = features[feature, at]
    for row in range(1 + len(rooted)):
        for at in range(size):
            inputs[row, at] = np.copysign(np.sqrt(abs(inputs[row, at])), inputs[row, at])
    return inputs


@brief_kernel
def _scores(scorer: Handle[_Weights], features: Floats, context: Floats) -> Floats:
    weights, inputs, size = scorer.value, _inputs(scorer, features), features.shape[1]
    (linear, offset, inner, shifts, outer), bounds = weights.blend, weights.bounds
    scores, bounded = np.zeros(size, np.float32), np.empty(len(context), np.float32)
    # The blend is trusted by the history's length, as a share of the shortest that it saw.
    trust = np.exp(min(context[_LENGTH] - bounds[0, _LENGTH], 0.0))
    if trust > 0:
        for kind in range(len(context)):
            bounded[kind] = min(max(context[kind], bounds[0, kind]), bounds[1, kind])
        forward(linear, offset, inner, shifts, outer, inputs, bounded, scores, np.empty((size, UNITS), np.float32))
    for at in range(size):
        odds = trust * scores[at] + (1 - trust) * (inputs[0, at] + _PLAIN_OFFSET)
        odds = max(odds + weights.lean * (features[weights.counter, at] - odds), _LOWEST_ODDS)
        watch, own = (features[weights.watchers, at] > 0) / (1 + np.exp(np.float32(-odds))), 0.0
        for row in weights.floors:
            watch = max(watch, features[row, at])
        for row in weights.opinions:
            own += features[row, at]
        scores[at] = watch * liking_chance(features[weights.liking, at], own, weights.opinion_spread, weights.slack)
    return scores

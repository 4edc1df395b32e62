"""Trains the blend on held-out cases."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from offline.compute.executor import Executor
from offline.fitting.ranker.examples import Examples
from reelkin.base.arrays import Floats, Offsets
from reelkin.models.ranker.blend import Blend
from reelkin.models.ranker.features import FIRST_PASS

_MEMBERS = 4
_UNITS = 12
_STEPS = 500
_MAX_PASSES = 30
_BATCH = 64
_RATE = 0.01
_DECAY = 0.003
_FULL_SIZE = 2_000  # cases; fewer get proportionally more weight decay


class Network(NamedTuple):
    """A blend's weights while it is trained, on standardized inputs."""

    linear: Floats  # (context, features)
    inner: Floats  # (features, units)
    shifts: Floats  # (context, units)
    outer: Floats  # (units,)
    offset: Floats  # (context,)

    def forward(self, inputs: Floats, context: Floats) -> tuple[Floats, Floats]:
        """The log odds and the hidden units, for `inputs` of shape (cases, candidates, features)."""
        units = (inputs.reshape(-1, inputs.shape[2]) @ self.inner).reshape(len(inputs), -1, len(self.outer))
        units += (context @ self.shifts)[:, None]
        np.maximum(units, 0, out=units)
        odds = (inputs @ (context @ self.linear)[:, :, None])[:, :, 0] + units @ self.outer
        return odds + (context @ self.offset)[:, None], units

    def gradient(self, inputs: Floats, context: Floats, hits: Floats, weights: Floats) -> "Network":
        """Of the weighted logistic loss."""
        odds, units = self.forward(inputs, context)
        errors = (expit(odds) - hits) * weights
        firing = (units > 0).astype(units.dtype)
        by_case = (errors[:, None] @ firing)[:, 0]
        firing *= errors[:, :, None]
        return Network(
            context.T @ (errors[:, None] @ inputs)[:, 0],
            inputs.reshape(-1, inputs.shape[2]).T @ firing.reshape(-1, len(self.outer)) * self.outer,
            context.T @ by_case * self.outer,
            errors.ravel() @ units.reshape(-1, len(self.outer)),
            errors.sum(axis=1) @ context,
        )


def train_blend(examples: Examples, seed: int, executor: Executor) -> tuple[Blend, Floats]:
    """The mean of four small networks, each trained without a quarter of the users.

    Also returns the log odds of every example from the one network that did not see it.
    """
    parts = np.unique(examples.users, return_inverse=True)[1] % _MEMBERS
    sample = examples.features[:: 1 + len(parts) // 1_000][examples.weights[:: 1 + len(parts) // 1_000] > 0]
    center, scale = sample.mean(axis=0), _scale(sample)
    bounds = np.quantile(examples.context, [0.01, 0.99], axis=0).astype(np.float32)
    context = np.clip(examples.context, *bounds)
    # context @ whitening keeps the leading 1 and standardizes the rest.
    whitening: Floats = np.diag(_scale(context))
    whitening[0] = -context.mean(axis=0) * _scale(context)
    whitening[0, 0] = 1
    inputs = examples.features - center
    inputs *= scale
    standard = examples._replace(features=inputs, context=context @ whitening)

    spans = [range(part, part + 1) for part in range(_MEMBERS)]
    members, odds = [], np.zeros_like(examples.hits)
    for part, (network, unseen) in enumerate(executor.map(_train, spans, standard, parts, seed)):
        odds[parts == part] = unseen
        # Fold both standardizations into the weights.
        linear, inner, shifts = whitening @ network.linear * scale, network.inner.T * scale, whitening @ network.shifts
        shifts[0] -= inner @ center
        members.append(
            Blend(linear, inner, shifts, network.outer, whitening @ network.offset - linear @ center, bounds)
        )
    blend = Blend(
        np.mean([member.linear for member in members], axis=0),
        np.ascontiguousarray(np.vstack([member.inner for member in members])),
        np.hstack([member.shifts for member in members]),
        np.hstack([member.outer for member in members]) / np.float32(_MEMBERS),
        np.mean([member.offset for member in members], axis=0),
        bounds,
    )
    return blend, odds


def _train(part: range, examples: Examples, parts: Offsets, seed: int) -> tuple[Network, Floats]:
    """Adam, with a rate that falls to zero."""
    rng, cases = np.random.default_rng([seed, part.start]), np.flatnonzero(parts != part.start)
    weights = examples.weights / np.float32(examples.weights[:, 0].mean() * _BATCH)
    features, kinds = examples.features.shape[2], examples.context.shape[1]
    shapes = (kinds, features), (features, _UNITS), (kinds, _UNITS), (_UNITS,), (kinds,)
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    flat = np.zeros(ends[-1], np.float32)
    network = Network(*(view.reshape(shape) for view, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)))
    network.linear[0, FIRST_PASS], network.offset[0] = 0.5, np.log(examples.hits.mean() + 1e-4)
    anchor, decay = flat.copy(), _DECAY * max(_FULL_SIZE / max(len(cases), 1), 1)
    network.inner[:] = rng.normal(0, 0.7 / features**0.5, network.inner.shape)
    network.shifts[:] = rng.normal(0, 0.2, network.shifts.shape)

    momentum, energy = np.zeros_like(flat), np.zeros_like(flat)
    steps = min(_STEPS, _MAX_PASSES * len(cases) // _BATCH)
    for step, batch in enumerate(rng.choice(cases, (steps, _BATCH)), 1):
        parts_of = network.gradient(
            examples.features[batch], examples.context[batch], examples.hits[batch], weights[batch]
        )
        gradient = np.concatenate(parts_of, axis=None) + decay * (flat - anchor)
        momentum += 0.1 * (gradient - momentum)
        energy += 0.01 * (gradient**2 - energy)
        flat -= _RATE * (1 - step / steps) * momentum / (1 - 0.9**step) / (np.sqrt(energy / (1 - 0.99**step)) + 1e-8)
    unseen = parts == part.start
    odds = network.forward(examples.features[unseen], examples.context[unseen])[0] if unseen.any() else weights[unseen]
    return network, odds


def _scale(columns: Floats) -> Floats:
    """1 / the standard deviation. A column that does not vary gets 0, and so no weight."""
    spread = columns.std(axis=0, dtype=np.float64)
    scale: Floats = ((spread > 1e-4) / np.maximum(spread, 1e-4)).astype(np.float32)
    return scale

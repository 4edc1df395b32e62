"""Trains the blend on held-out cases."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from offline.compute.executor import Executor
from reelkin.base.arrays import Floats, Offsets
from reelkin.models.ranker.blend import Blend, log_odds

_MEMBERS = 4
_UNITS = 12
_STEPS = 700
_MAX_PASSES = 30
_BATCH = 64
_RATE = 0.01
_DECAY = 0.01
_FULL_SIZE = 2_000  # cases; fewer get proportionally more weight decay


class Examples(NamedTuple):
    """One shortlist for each case."""

    features: Floats  # (cases, shortlist, features)
    context: Floats  # (cases, context)
    hits: Floats  # (cases, shortlist): 1 where the movie was a target
    weights: Floats  # (cases, shortlist): what a hit is worth to nDCG; 0 pads a short shortlist
    users: Offsets  # cases of one user stay on one side of a split


def train_blend(examples: Examples, seed: int, executor: Executor) -> tuple[Blend, Floats]:
    """The mean of four small networks, each trained without a quarter of the users.

    Also returns the log odds of every example from the one network that did not see it.
    """
    parts = np.unique(examples.users, return_inverse=True)[1] % _MEMBERS
    members = list(executor.map(_train, [range(part, part + 1) for part in range(_MEMBERS)], examples, parts, seed))
    cases = zip(parts, examples.features, examples.context, strict=True)
    unseen = np.array([log_odds(members[part], features.T.copy(), context) for part, features, context in cases])
    blend = Blend(
        np.mean([member.linear for member in members], axis=0),
        np.vstack([member.inner for member in members]),
        np.hstack([member.shifts for member in members]),
        np.hstack([member.outer for member in members]) / np.float32(_MEMBERS),
        np.mean([member.offset for member in members], axis=0),
        *_range(examples.context),
    )
    return blend, unseen


def _range(context: Floats) -> Floats:
    return np.quantile(context, [0.01, 0.99], axis=0).astype(np.float32)


def _train(part: range, examples: Examples, parts: Offsets, seed: int) -> Blend:
    """Adam on the logistic loss, in standardized units."""
    rng = np.random.default_rng([seed, part.start])
    cases = np.flatnonzero(parts != part.start)
    context = np.clip(examples.context, *_range(examples.context))
    sample = examples.features[:: 1 + len(parts) // 500].reshape(-1, examples.features.shape[2])
    center, spread = sample.mean(axis=0), _spread(sample)
    # context @ whitening keeps the leading 1 and standardizes the rest.
    whitening: Floats = np.diag(np.reciprocal(_spread(context)))
    whitening[0, 1:] = -context.mean(axis=0)[1:] / _spread(context)[1:]
    context, weights = context @ whitening, examples.weights / np.float32(examples.weights[:, 0].mean() * _BATCH)

    features, kinds = len(center), context.shape[1]
    shapes = (kinds, features), (features, _UNITS), (kinds, _UNITS), (_UNITS,), (kinds,)
    flat = np.zeros(sum(np.prod(shape) for shape in shapes), np.float32)
    views = np.split(flat, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    linear, inner, shifts, outer, offset = (view.reshape(shape) for view, shape in zip(views, shapes, strict=True))
    inner[:], shifts[:] = rng.normal(0, 0.7 / features**0.5, inner.shape), rng.normal(0, 0.2, shifts.shape)
    linear[0, 0], offset[0] = 0.5, np.log(examples.hits.mean() + 1e-4)
    start, decay = flat.copy(), _DECAY * max(_FULL_SIZE / len(cases), 1)
    start[linear.size : -len(offset)] = 0

    momentum, energy = np.zeros_like(flat), np.zeros_like(flat)
    steps = min(_STEPS, _MAX_PASSES * len(cases) // _BATCH)
    for step in range(1, steps + 1):
        batch = rng.choice(cases, _BATCH)
        inputs, about = (examples.features[batch] - center) / spread, context[batch]
        rows = inputs.reshape(-1, features)
        units = np.maximum((rows @ inner).reshape(_BATCH, -1, _UNITS) + (about @ shifts)[:, None], 0)
        odds = (inputs @ (about @ linear)[:, :, None])[:, :, 0] + units @ outer + (about @ offset)[:, None]
        errors = (expit(odds) - examples.hits[batch]) * weights[batch]
        unit_errors = (units > 0) * errors[:, :, None]
        gradients = (
            about.T @ (errors[:, None] @ inputs)[:, 0],
            rows.T @ unit_errors.reshape(-1, _UNITS) * outer,
            about.T @ (errors[:, None] @ (units > 0))[:, 0] * outer,
            errors.ravel() @ units.reshape(-1, _UNITS),
            errors.sum(axis=1) @ about,
        )
        gradient = np.concatenate(gradients, axis=None) + decay * (flat - start)
        momentum += 0.1 * (gradient - momentum)
        energy += 0.01 * (gradient**2 - energy)
        flat -= _RATE * (1 - step / steps) * momentum / (1 - 0.9**step) / (np.sqrt(energy / (1 - 0.99**step)) + 1e-8)

    # Fold both standardizations into the weights.
    raw_linear, raw_inner, raw_shifts = (
        whitening @ linear / spread,
        inner * np.reciprocal(spread)[:, None],
        whitening @ shifts,
    )
    raw_shifts[0] -= center @ raw_inner
    raw_offset = whitening @ offset - raw_linear @ center
    return Blend(raw_linear, raw_inner.T.copy(), raw_shifts, outer.copy(), raw_offset, *_range(examples.context))


def _spread(columns: Floats) -> Floats:
    """Standard deviations, with 1 for a column that does not vary."""
    spread = columns.std(axis=0, dtype=np.float64)
    return np.where(spread > 1e-5, spread, 1).astype(np.float32)

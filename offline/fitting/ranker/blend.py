"""Trains the blend on held-out cases."""

from typing import NamedTuple

import numpy as np

from offline.compute.executor import Executor
from offline.compute.memory import aligned_zeros
from reelkin.base.arrays import Floats, Offsets
from reelkin.base.kernels import LINE, kernel, prefetch
from reelkin.base.simd import WIDTH, filled, load, store, where_positive
from reelkin.models.ranker.blend import Blend, add_weighted_rows, forward

_NETWORKS = 4  # that are served
_STEPS, _TRIAL_STEPS = 1_600, 600  # of a fit that is served, and of one that is only scored
_MAX_PASSES = 30
_BATCH = 48
_RATE = 0.01
_DECAY = 0.003
_FULL_SIZE = 2_000  # cases; fewer get proportionally more weight decay


class TrainingLists(NamedTuple):
    """One list of candidates for each case, padded to the same length."""

    inputs: Floats  # (cases, inputs, candidates): see `Scorer.inputs`
    context: Floats  # (cases, CONTEXT)
    hits: Floats  # (cases, candidates): 1 where the movie was a target
    weights: Floats  # (cases, candidates): what a hit is worth to nDCG; 0 for padding


def train_blends(lists: TrainingLists, halves: Offsets, seed: int, executor: Executor) -> tuple[Blend, list[Blend]]:
    """The mean of four fits on all the cases, and for each half a fit on the other. Overwrites the inputs."""
    every = slice(None, None, 1 + len(lists.hits) // 1_000)
    sample = lists.inputs[every].swapaxes(1, 2)[lists.weights[every] > 0]
    center, scale = sample.mean(axis=0), _scale(sample)
    # context @ whitening keeps the leading 1 and standardizes the rest.
    whitening: Floats = np.diag(_scale(lists.context))
    whitening[0] = -lists.context.mean(axis=0) * _scale(lists.context)
    whitening[0, 0] = 1
    np.subtract(lists.inputs, center[:, None], out=lists.inputs)
    np.multiply(lists.inputs, scale[:, None], out=lists.inputs)
    spans = [range(job, job + 1) for job in range(2 + _NETWORKS)]
    fits = list(executor.map(_train, spans, lists._replace(context=lists.context @ whitening), halves, seed))

    def mean_of(some: list[Blend]) -> Blend:
        """With both standardizations folded into the weights."""
        linear = whitening @ np.mean([fit.linear for fit in some], axis=0) * scale
        offset = whitening @ np.mean([fit.offset for fit in some], axis=0) - linear @ center
        inner = np.array([fit.inner for fit in some]) * scale[:, None]
        shifts = whitening @ np.array([fit.shifts for fit in some])
        shifts[:, 0] -= center @ inner
        outer = np.vstack([fit.outer for fit in some]) / np.float32(len(some))
        return Blend(linear, offset, inner.reshape(-1, WIDTH), shifts.reshape(-1, WIDTH), outer)

    return mean_of(fits[2:]), [mean_of([fit]) for fit in fits[:2]]


def zero_blend(features: int, kinds: int) -> tuple[Floats, Blend]:
    """One network's weights as a flat array, and as views of it."""
    shapes = (features, WIDTH), (kinds, WIDTH), (1, WIDTH), (kinds, features), (kinds,)  # those of lanes stay aligned
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    flat = aligned_zeros((ends[-1],))
    inner, shifts, outer, linear, offset = map(np.reshape, np.split(flat, ends[:-1]), shapes)
    return flat, Blend(linear, offset, inner, shifts, outer)


def _train(job: range, lists: TrainingLists, halves: Offsets, seed: int) -> Blend:
    """Adam, with a rate that falls to zero. Jobs 0 and 1 each leave out that half."""
    rng, cases = np.random.default_rng([seed, job.start]), np.flatnonzero(halves != job.start)
    weights = lists.weights / np.float32(lists.weights[:, 0].mean() * _BATCH)
    sizes = lists.inputs.shape[1], lists.context.shape[1]
    (flat, blend), (gradient, parts) = zero_blend(*sizes), zero_blend(*sizes)
    blend.linear[0, 0], blend.offset[0] = 0.5, np.log(lists.hits.mean() + 1e-4)
    anchor, decay = flat.copy(), np.float32(_DECAY * max(_FULL_SIZE / max(len(cases), 1), 1))
    blend.inner[:] = rng.normal(0, 0.7 / sizes[0] ** 0.5, blend.inner.shape)
    blend.shifts[:] = rng.normal(0, 0.2, blend.shifts.shape)

    momentum, energy = np.zeros_like(flat), np.zeros_like(flat)
    steps = min(_STEPS if job.start >= 2 else _TRIAL_STEPS, _MAX_PASSES * len(cases) // _BATCH)
    for step, batch in enumerate(rng.choice(cases, (steps, _BATCH)), 1):
        np.multiply(flat - anchor, decay, out=gradient)
        add_gradient(blend, lists.inputs, lists.context, lists.hits, weights, batch, parts)
        momentum += 0.1 * (gradient - momentum)
        energy += 0.01 * (gradient * gradient - energy)
        rate = _RATE * (1 - step / steps) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        flat -= rate * momentum / (np.sqrt(energy) + 1e-8)
    return blend


@kernel
def add_gradient(
    blend: Blend, features: Floats, contexts: Floats, hits: Floats, weights: Floats, cases: Offsets, gradient: Blend
) -> None:
    """Of the weighted logistic loss of `cases`, for a blend of one network."""
    errors, units = np.empty(hits.shape[1], np.float32), np.empty((hits.shape[1], WIDTH), np.float32)
    width = features.shape[1] * features.shape[2]
    for turn, case in enumerate(cases):
        coming = cases[min(turn + 1, len(cases) - 1)]
        for entry in range(coming * width, (coming + 1) * width, LINE):
            prefetch(features, entry)
        inputs, context, size = features[case], contexts[case], 0
        for at in range(len(errors)):
            size += weights[case, at] > 0
        forward(
            blend.linear, blend.offset, blend.inner, blend.shifts, blend.outer, inputs, context, errors[:size], units
        )
        total, by_unit, outer = np.float32(0), filled(0), load(gradient.outer, 0)
        for at in range(size):
            errors[at] = weights[case, at] * (np.float32(1) / (np.float32(1) + np.exp(-errors[at])) - hits[case, at])
            total, outer = total + errors[at], outer + load(units, at) * errors[at]
            store(units, at, where_positive(load(units, at), load(blend.outer, 0) * errors[at]))
            by_unit += load(units, at)
        store(gradient.outer, 0, outer)
        for kind in range(len(context)):
            gradient.offset[kind] += total * context[kind]
            store(gradient.shifts, kind, load(gradient.shifts, kind) + by_unit * context[kind])
        for feature in range(len(inputs)):
            slope = np.float32(0)
            for at in range(size):
                slope += errors[at] * inputs[feature, at]
            for kind in range(len(context)):
                gradient.linear[kind, feature] += slope * context[kind]
        add_weighted_rows(units[:size], inputs.T, gradient.inner, len(inputs))


def _scale(columns: Floats) -> Floats:
    """1 / the standard deviation. A column that does not vary gets 0, and so no weight."""
    spread = columns.std(axis=0, dtype=np.float64)
    scale: Floats = ((spread > 1e-4) / np.maximum(spread, 1e-4)).astype(np.float32)
    return scale

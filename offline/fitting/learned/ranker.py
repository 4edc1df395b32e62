"""Fits the ranking signals on one set of ratings."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from offline.compute.executor import Executor, shards
from offline.fitting.embedding import Embedding, fit_embedding
from offline.fitting.learned.moments import in_sequence, together
from offline.fitting.learned.ridge import Moments, solve_links
from offline.fitting.learned.tail import tail_links
from offline.fitting.learned.traits import Traits, fit_traits, is_dated
from reelkin.base.arrays import Floats, SparseRows
from reelkin.data.ratings import Ratings
from reelkin.models.audiences import Audiences
from reelkin.models.biases import Baseline
from reelkin.models.neighbors import VectorIndex
from reelkin.models.ranker.blend import NO_BLEND
from reelkin.models.ranker.encoder import Encoder
from reelkin.models.ranker.signals import Signals
from reelkin.models.ranker.space import LearnedSpace

HEAD = 6_144  # the solve is cubic in this
_SEQUENCE_HEAD = 4_096
_HEAD_WATCHERS = 6
_STRAY = 0.001  # the share of ratings at each end that may be slips

# From the lowest rating to the highest. A few ratings state a taste, so low ones push away. A long history is a log of
# what drew someone in, disappointments included, so there only the lowest does.
_LEVELS = (0.0, 0.25, 0.5, 0.75, 1.0)
_LEVEL_WEIGHTS = ((-1.0, -0.4, 0.3, 0.9, 1.2), (-0.1, 0.75, 0.95, 1.0, 1.05))


class Tuning(NamedTuple):
    """What validation chooses. These defaults serve data that is too small for it."""

    neighbors: int = 64
    link_ridge: float = 32.0
    follow_ridge: float = 32.0


@dataclass
class Ingredients:
    """All that does not depend on the tuning."""

    ratings: Ratings
    embedding: Embedding
    encoder: Encoder
    vectors: Floats
    index: VectorIndex
    traits: Traits
    together: Moments
    in_sequence: Moments | None
    tail: SparseRows
    audiences: Audiences

    def space(self, tuning: Tuning) -> LearnedSpace:
        """With no blend or rating model yet. Uses up the moments."""
        links = solve_links(self.together, tuning.link_ridge, self.tail)
        follows = links._replace(window=0)
        if self.in_sequence:
            follows = solve_links(self.in_sequence, tuning.follow_ridge, self.tail)
        ratings, traits = self.ratings, self.traits
        signals = Signals(ratings.offsets, ratings.movies, links, follows, traits.table, traits.priors, traits.latest)
        return LearnedSpace(ratings, self.encoder, self.index, tuning.neighbors, signals, NO_BLEND)


def gather(ratings: Ratings, baseline: Baseline | None, dimensions: int, seed: int, executor: Executor) -> Ingredients:
    embedding = fit_embedding(ratings, dimensions, seed, executor)
    encoder = _encoder(embedding.projection, ratings)
    vectors = np.concatenate(list(executor.map(_shard_vectors, shards(ratings.offsets), ratings, encoder)))
    traits, dated = fit_traits(ratings, baseline, executor), is_dated(ratings)
    ranked = np.argsort(-traits.prominence, kind="stable").astype(np.int32)
    head = ranked[ratings.watch_counts()[ranked] >= _HEAD_WATCHERS][:HEAD]
    audiences = Audiences.of(ratings)
    return Ingredients(
        ratings,
        embedding,
        encoder,
        vectors,
        VectorIndex.build(vectors, seed=seed),
        traits,
        together(ratings, head, dated=dated, executor=executor),
        in_sequence(ratings, head[:_SEQUENCE_HEAD], executor) if dated else None,
        tail_links(ratings, audiences, head, executor),
        audiences,
    )


def _encoder(projection: Floats, ratings: Ratings) -> Encoder:
    """The scale leaves out stray values. Counts, such as plays, crowd at its bottom, and all count as watches."""
    stars = ratings.star_sample()
    lowest, highest = np.quantile(stars, [_STRAY, 1 - _STRAY], method="nearest") if len(stars) else (0, 0)
    span = highest - lowest
    if not span or (lowest >= 0 and highest > 1 and stars.clip(lowest, highest).mean() < lowest + span / 4):
        return Encoder(projection, np.zeros(1, np.float32), np.ones((2, 1), np.float32))
    levels = lowest + span * np.array(_LEVELS)
    return Encoder(projection, levels.astype(np.float32), np.array(_LEVEL_WEIGHTS, np.float32))


def _shard_vectors(users: range, ratings: Ratings, encoder: Encoder) -> Floats:
    return encoder.vectors(ratings.offsets[users.start : users.stop + 1], ratings.movies, ratings.stars)

"""Fits what the ranker's sources read, on one set of ratings."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offline.compute.executor import Executor, shards
from offline.compute.memory import aligned
from offline.fitting.embedding import Embedding
from offline.fitting.options import FitOptions
from offline.fitting.ranker.moments import in_sequence, together
from offline.fitting.ranker.ridge import Moments, solve_weights
from offline.fitting.ranker.tail import tail_weights
from reelkin.base.arrays import Floats, SparseRows
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale, opinions
from reelkin.models.activity.activity import Activity
from reelkin.models.audiences import Audiences
from reelkin.models.config import RankerConfig
from reelkin.models.neighbors import VectorIndex
from reelkin.models.ranker.encoder import Encoder, history_weights
from reelkin.models.ranker.scorer import Scorer
from reelkin.models.ranker.space import LearnedSpace

HEAD = 6_144  # the solve is cubic in this
NEIGHBORS = 64

_SEQUENCE_HEAD = 2_048
_HEAD_WATCHERS = 6


class Ridges(NamedTuple):
    """Validation chooses them, unless the data is too small for it."""

    ease: float = 32.0
    next_item: float = 32.0


class Statistics(NamedTuple):
    """All that does not depend on the ridges."""

    space: LearnedSpace  # finds neighbors, but has no weights for the head and no features to score
    together: Moments
    in_sequence: Moments | None
    tail: SparseRows
    audiences: Audiences

    def solve(self, ridges: Ridges) -> LearnedSpace:
        """Uses up the moments."""
        ease = solve_weights(self.together, ridges.ease, self.tail)
        next_item = solve_weights(self.in_sequence, ridges.next_item, self.tail) if self.in_sequence else None
        return replace(self.space, ease=ease, next_item=next_item)


def gather(
    watches: Ratings, activity: Activity, embedding: Embedding, options: FitOptions, executor: Executor,
    head: int | None = None,
) -> Statistics:  # fmt: skip
    config, watchers, counting, audiences = RankerConfig(), activity.popular, activity.counting, Audiences.of(watches)
    # A movie is prominent by the higher of its shares of all watches and of recent ones.
    prominence = np.maximum(watchers / max(watchers.sum(), 1), activity.recent) + (watchers >= _HEAD_WATCHERS)
    rows = np.argsort(-prominence * (watchers > 0), kind="stable")[: np.count_nonzero(watchers)].astype(np.int32)
    columns = np.full(watches.movie_count + 1, len(rows), np.int32)
    columns[rows] = np.arange(len(rows))
    head = min(head or HEAD, int(np.count_nonzero(watchers >= _HEAD_WATCHERS)))
    projection = aligned(np.pad(embedding.projection[rows], ((0, 1), (0, 0))))
    encoder = Encoder(rows, columns, projection, activity.built_opinions[rows])
    vectors = executor.map(_shard_vectors, shards(watches.offsets), watches, config, counting.opinion_scale, encoder)
    index = VectorIndex.build(np.concatenate(list(vectors)), seed=options.seed)

    pairs = together(watches, columns, head, config, executor)
    sequences = in_sequence(watches, columns, min(head, _SEQUENCE_HEAD), config, executor) if counting.dated else None
    tail = tail_weights(watches, audiences, rows, columns, head, executor)
    space = LearnedSpace(
        config,
        counting.opinion_scale,
        encoder,
        index,
        options.neighbors or NEIGHBORS,
        watch_offsets=watches.offsets,
        watch_columns=columns.astype(np.uint16 if len(rows) < 2**16 else np.int32)[watches.movies],
        ease=solve_weights(pairs.leading(0), 0, tail),
        next_item=None,
        priors=activity.priors.take(rows, axis=1),
        scorer=Scorer.of({}, counting.opinion_spread),
    )
    return Statistics(space, pairs, sequences, tail, audiences)


def _shard_vectors(users: range, watches: Ratings, config: RankerConfig, scale: Scale, encoder: Encoder) -> Floats:
    shard = watches.users_between(users.start, users.stop)
    weights = history_weights(config, shard.offsets, opinions(shard.stars, shard.kinds, *scale), shard.kinds)
    return encoder.vectors(shard.offsets, shard.movies, weights)

"""Fits what the ranker's sources read, on one set of ratings."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from offline.compute.executor import Executor, shards
from offline.fitting.embedding import Embedding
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

_SEQUENCE_HEAD = 2_048
_HEAD_WATCHERS = 6


class Tuning(NamedTuple):
    """Validation chooses the ridges, unless the data is too small for it. Only `--neighbors` changes the other."""

    neighbors: int = 64
    ease_ridge: float = 32.0
    next_ridge: float = 32.0


@dataclass
class Statistics:
    """All that does not depend on the tuning."""

    config: RankerConfig
    watches: Ratings
    activity: Activity
    encoder: Encoder
    index: VectorIndex
    together: Moments
    in_sequence: Moments | None
    tail: SparseRows
    audiences: Audiences

    def space(self, tuning: Tuning) -> LearnedSpace:
        """With a scorer that has no features yet. Uses up the moments."""
        counting, (rows, columns, _, _) = self.activity.counting, self.encoder
        narrow = columns.astype(np.uint16 if len(rows) < 2**16 else np.int32)
        return LearnedSpace(
            self.config,
            counting.opinion_scale,
            self.encoder,
            self.index,
            tuning.neighbors,
            watch_offsets=self.watches.offsets,
            watch_columns=narrow[self.watches.movies],
            ease=solve_weights(self.together, tuning.ease_ridge, self.tail),
            next_item=solve_weights(self.in_sequence, tuning.next_ridge, self.tail) if self.in_sequence else None,
            priors=self.activity.priors.take(rows, axis=1),
            scorer=Scorer.of({}, counting.opinion_spread),
        )


def gather(
    watches: Ratings, activity: Activity, embedding: Embedding, seed: int, executor: Executor, head: int | None = None
) -> Statistics:
    config, watchers, audiences = RankerConfig(), activity.popular, Audiences.of(watches)
    # A movie is prominent by the higher of its shares of all watches and of recent ones.
    prominence = np.maximum(watchers / max(watchers.sum(), 1), activity.recent) + (watchers >= _HEAD_WATCHERS)
    rows = np.argsort(-prominence * (watchers > 0), kind="stable")[: np.count_nonzero(watchers)].astype(np.int32)
    columns = np.full(watches.movie_count + 1, len(rows), np.int32)
    columns[rows] = np.arange(len(rows))
    head = min(head or HEAD, int(np.count_nonzero(watchers >= _HEAD_WATCHERS)))
    projection = np.pad(embedding.projection[rows], ((0, 1), (0, 0)))
    encoder, scale = Encoder(rows, columns, projection, activity.built_opinions[rows]), activity.counting.opinion_scale
    vectors = executor.map(_shard_vectors, shards(watches.offsets), watches, config, scale, encoder)
    return Statistics(
        config,
        watches,
        activity,
        encoder,
        VectorIndex.build(np.concatenate(list(vectors)), seed=seed),
        together(watches, columns, head, config, executor),
        in_sequence(watches, columns, min(head, _SEQUENCE_HEAD), config, executor) if activity.counting.dated else None,
        tail_weights(watches, audiences, rows, columns, head, executor),
        audiences,
    )


def _shard_vectors(users: range, watches: Ratings, config: RankerConfig, scale: Scale, encoder: Encoder) -> Floats:
    shard = watches.users_between(users.start, users.stop)
    weights = history_weights(config, shard.offsets, opinions(shard.stars, shard.kinds, *scale), shard.kinds)
    return encoder.vectors(shard.offsets, shard.movies, weights)

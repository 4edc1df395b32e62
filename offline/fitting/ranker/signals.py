"""Fits the ranker's signals on one set of ratings."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from offline.compute.executor import Executor, shards
from offline.fitting.embedding import Embedding, fit_embedding
from offline.fitting.ranker.moments import in_sequence, together
from offline.fitting.ranker.ridge import Moments, solve_weights
from offline.fitting.ranker.tail import tail_weights
from reelkin.base.arrays import Floats, Rows, SparseRows
from reelkin.base.handle import handle
from reelkin.catalog.columns import Catalog
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale
from reelkin.models.activity.activity import Activity
from reelkin.models.audiences import Audiences
from reelkin.models.config import RankerConfig
from reelkin.models.neighbors import VectorIndex
from reelkin.models.ranker.blend import NO_BLEND
from reelkin.models.ranker.candidates import Signals
from reelkin.models.ranker.encoder import Encoder, write_vectors
from reelkin.models.ranker.scoring import Scorer
from reelkin.models.ranker.signals.genres import MOST, Bits, Genres, bits_of
from reelkin.models.ranker.signals.neighbor_votes import NeighborVotes
from reelkin.models.ranker.signals.taste import NO_TASTE
from reelkin.models.ranker.space import LearnedSpace

HEAD = 6_144  # the solve is cubic in this

_SEQUENCE_HEAD = 2_048
_HEAD_WATCHERS = 6
_USUAL_SPREAD, _FEW = 0.25, 100


class Tuning(NamedTuple):
    """Validation chooses the ridges, unless the data is too small for it. Only `--neighbors` changes the other."""

    neighbors: int = 64
    ease_ridge: float = 32.0
    next_ridge: float = 32.0


class GenreBits(NamedTuple):
    names: tuple[str, ...]  # the commonest
    bits: Bits

    @classmethod
    def of(cls, catalog: Catalog, movie_count: int) -> "GenreBits":
        column, bits = catalog.genres, np.zeros(movie_count, np.int64)
        labels = list(column.vocabulary)
        counts: Counter[str] = Counter()
        for label, count in zip(labels, np.bincount(column.codes).tolist(), strict=True):
            counts[label.casefold()] += count
        names = tuple(name for name, _ in counts.most_common(MOST))
        by_code = np.array([bits_of([label], names) for label in labels], np.int64)
        np.bitwise_or.at(bits, np.repeat(np.arange(len(catalog)), np.diff(column.offsets)), by_code[column.codes])
        return cls(names, bits)


@dataclass
class Statistics:
    """All that does not depend on the tuning."""

    config: RankerConfig
    watches: Ratings
    activity: Activity
    genres: GenreBits
    embedding: Embedding
    encoder: Encoder
    rows: Rows  # by place
    index: VectorIndex
    together: Moments
    in_sequence: Moments | None
    tail: SparseRows
    audiences: Audiences

    def space(self, tuning: Tuning) -> LearnedSpace:
        """With no blend or taste yet. Uses up the moments."""
        activity, scale, (names, bits) = self.activity, self.activity.tally.opinion_scale, self.genres
        ease = solve_weights(self.together, tuning.ease_ridge, self.tail)
        next_item = ease._replace(window=0)
        if self.in_sequence:
            next_item = solve_weights(self.in_sequence, tuning.next_ridge, self.tail)
        votes = NeighborVotes.of(self.watches, self.encoder.places)
        priors = activity.signals.priors.take(self.rows, axis=1)
        signals = Signals(votes, ease, next_item, NO_TASTE, self.encoder.projection, self.rows, priors)
        shares = Genres.of(bits, len(names), activity.popular, activity.built_recent)
        scorer = Scorer(NO_BLEND, shares, *scale, _opinion_spread(self.watches, scale))
        return LearnedSpace(self.config, self.encoder, self.index, tuning.neighbors, signals, scorer, names)


def gather(
    watches: Ratings,
    activity: Activity,
    genres: GenreBits,
    dimensions: int,
    seed: int,
    executor: Executor,
    head: int | None = None,
) -> Statistics:
    config, watchers = RankerConfig(), activity.popular
    embedding, audiences = fit_embedding(watches, dimensions, seed, executor), Audiences.of(watches)
    # A movie is prominent by the higher of its shares of all watches and of recent ones.
    prominence = np.maximum(watchers / max(watchers.sum(), 1), activity.built_recent) + (watchers >= _HEAD_WATCHERS)
    rows = np.argsort(-prominence * (watchers > 0), kind="stable")[: len(activity.watched)].astype(np.int32)
    places = np.full(watches.movie_count, -1, np.int32)
    places[rows] = np.arange(len(rows))
    head = min(head or HEAD, int(np.count_nonzero(watchers >= _HEAD_WATCHERS)))
    encoder = Encoder(
        places, embedding.projection[rows], activity.built_opinions()[rows], *activity.tally.opinion_scale
    )
    vectors = np.concatenate(list(executor.map(_shard_vectors, shards(watches.offsets), watches, config, encoder)))
    return Statistics(
        config,
        watches,
        activity,
        genres,
        embedding,
        encoder,
        rows,
        VectorIndex.build(vectors, seed=seed),
        together(watches, places, head, config, executor),
        in_sequence(watches, places, min(head, _SEQUENCE_HEAD), config, executor) if activity.tally.dated else None,
        tail_weights(watches, audiences, rows, places, head, executor),
        audiences,
    )


def _opinion_spread(watches: Ratings, scale: Scale) -> float:
    """Drawn toward the usual where opinions are few."""
    sample = watches.opinion_sample(scale)
    squares = sample.var() * len(sample) if len(sample) else 0.0
    return max(float(np.sqrt((squares + _FEW * _USUAL_SPREAD**2) / (len(sample) + _FEW))), _USUAL_SPREAD / 2)


def _shard_vectors(users: range, watches: Ratings, config: RankerConfig, encoder: Encoder) -> Floats:
    offsets = watches.offsets[users.start : users.stop + 1]
    vectors = np.empty((len(users), encoder.projection.shape[1]), np.float32)
    write_vectors(handle((config, encoder)), offsets, watches.movies, watches.stars, watches.kinds, vectors)
    return vectors

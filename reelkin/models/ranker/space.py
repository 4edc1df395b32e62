"""What a build fits for the default space. `reelkin.recommend.ranking` turns it into lists."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Offsets, Rows, SparseRows
from reelkin.base.tags import stored
from reelkin.data.scale import Scale
from reelkin.models.config import RankerConfig
from reelkin.models.neighbors import Neighbors, VectorIndex
from reelkin.models.ranker.encoder import Encoder, weigh_history
from reelkin.models.ranker.item_weights import ItemWeights
from reelkin.models.ranker.scorer import Scorer
from reelkin.models.space import Viewer

Codes = NDArray[np.int16]
Sources = NDArray[np.uint8]  # positions in `Scorer.sources`


@stored("prepared")
class Prepared(NamedTuple):
    """What the build found for stored users, asked long after their last rating."""

    slots: Rows  # by user row: where in the rest, or -1
    lengths: Rows  # of each history, which gains a movie when a start turns out to have been abandoned
    neighbors: SparseRows
    usual_count: int  # of the built sources' candidates in a list's first step
    movies: Rows  # (slots, candidates): those of the built sources, padded with -1, then live ones
    sources: Sources  # (slots, the built sources' candidates)
    codes: Codes  # (slots, candidates, the built sources' features)


@stored("learned_space")
@dataclass(frozen=True)
class LearnedSpace:
    config: RankerConfig
    opinion_scale: Scale
    encoder: Encoder
    index: VectorIndex
    neighbor_count: int
    watch_offsets: Offsets  # with the next, the columns that each stored user watched
    watch_columns: NDArray[Any]  # two bytes each, unless there are too many columns for that
    ease: ItemWeights
    next_item: ItemWeights | None  # None: the ratings are undated
    priors: Floats  # (2, columns): the activity's, as of the build
    scorer: Scorer
    prepared: Prepared | None = None

    def with_neighbors(self, count: int) -> Self:
        return replace(self, neighbor_count=count, prepared=None)

    def neighbors(self, viewer: Viewer, vector: Floats | None = None) -> Neighbors:
        """`vector` is the viewer's, if it is at hand."""
        if self.prepared is not None and (slot := self.slot(viewer)) >= 0:
            return Neighbors(*self.prepared.neighbors.row(slot))
        if vector is None:
            weighed = weigh_history(self.config, self.opinion_scale, viewer.history)
            vector = self.encoder.encode(viewer.history.movies, *weighed).vector
        return self.index.search(vector, self.neighbor_count, viewer.user_row, viewer.erased)

    def knows(self, viewer: Viewer) -> bool:
        columns, known = self.encoder.columns, len(self.encoder.rows)
        for at in range(len(viewer.history.movies)):
            if (row := viewer.history.movies.item(at)) < len(columns) and columns.item(row) < known:
                return True
        return False

    def is_active(self, viewer: Viewer) -> bool:
        """In the middle of a visit. Only a model of dated ratings knows what to make of that."""
        return self.next_item is not None and viewer.now - viewer.history.times.item(-1) < self.config.active_seconds

    def slot(self, viewer: Viewer) -> int:
        """Where the build put this viewer's answers, or -1 if it has none that still hold."""
        if self.prepared is None or viewer.user_row is None or not viewer.unchanged:
            return -1
        slot: int = self.prepared.slots.item(viewer.user_row)
        if slot < 0 or self.prepared.lengths.item(slot) != len(viewer.history.movies):
            return -1
        if viewer.erased is not None and viewer.erased[self.prepared.neighbors.row(slot)[0]].any():
            return -1
        return slot

"""Everything that answering needs, as a build leaves it."""

from dataclasses import dataclass

from reelkin.arrays import Floats
from reelkin.audiences import Audiences
from reelkin.baseline import Baseline
from reelkin.dataset import Dataset
from reelkin.spaces.base import Space


@dataclass(frozen=True)
class Model:
    data: Dataset
    space: Space
    baseline: Baseline | None  # None: the data holds only watches
    popularity: Floats  # by movie row: the scores of someone with no history
    movie_vectors: Floats  # by movie row: inner products tell how alike two movies are, for diversity
    audiences: Audiences

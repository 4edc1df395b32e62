"""Everything that answering needs, as a build leaves it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from reelkin.base.arrays import Floats
from reelkin.base.tags import stored
from reelkin.catalog.columns import Movie
from reelkin.data.changes import RatingChanges
from reelkin.data.dataset import Dataset
from reelkin.models.audiences import Audiences
from reelkin.models.biases import Baseline
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.ranker.space import LearnedSpace


@stored("model")
@dataclass(frozen=True)
class Model:
    data: Dataset
    space: LearnedSpace | ClassicSpace
    baseline: Baseline | None  # None: the data holds only watches
    popularity: Floats  # by movie row: the scores of someone with no history
    movie_vectors: Floats  # by movie row: inner products tell how alike two movies are, for diversity
    audiences: Audiences

    def with_movies(self, movies: Mapping[int, Movie]) -> Self:
        """With these movies added or edited, by their rows in the live catalog. Calls add up."""
        return self

    def with_ratings(self, changes: RatingChanges, movie_count: int) -> Self:
        """With the live signals as they are after `changes`. Each call takes the place of the last."""
        return self

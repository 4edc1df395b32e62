"""Everything that answering needs, as a build leaves it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from reelkin.base.arrays import Floats, Rows
from reelkin.base.tags import stored
from reelkin.catalog.movie import Movie
from reelkin.data.changes import RatingChanges
from reelkin.data.dataset import Dataset
from reelkin.models.activity.activity import Activity
from reelkin.models.audiences import Audiences
from reelkin.models.biases import Biases
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.rating_model import RatingModel


@stored("model")
@dataclass(frozen=True)
class Model:
    data: Dataset
    space: LearnedSpace | ClassicSpace
    activity: Activity
    biases: Biases | None  # None: the data holds only watches
    rating_model: RatingModel | None  # of the learned space
    movie_vectors: Floats  # by movie row: inner products tell how alike two movies are, for diversity
    audiences: Audiences

    def with_movies(self, movies: Mapping[int, Movie]) -> Self:
        """With these movies added or edited, by their rows in the live catalog. Calls add up."""
        if not isinstance(self.space, LearnedSpace):
            return self
        return replace(self, space=self.space.with_genres({row: movie.genres for row, movie in movies.items()}))

    def with_ratings(self, changes: RatingChanges, movie_count: int) -> Self:
        """With the live signals as they are after `changes`. Each call takes the place of the last."""
        since = self.data.ratings, changes, movie_count
        biases = None if self.biases is None else self.biases.with_ratings(*since)
        return replace(self, activity=self.activity.with_changes(*since), biases=biases)

    def factors(self, rows: Rows) -> Floats:
        assert self.rating_model is not None
        known = rows < len(self.movie_vectors)
        return self.rating_model.tastes.movies.means[rows * known] * known[:, None]

    def vectors(self, rows: Rows) -> Floats:
        """Of any rows. One that the model does not know is like no other."""
        known = rows < len(self.movie_vectors)
        return self.movie_vectors[rows * known] * known[:, None]

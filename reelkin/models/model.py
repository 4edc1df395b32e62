"""Everything that answering needs, as a build leaves it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.catalog.movie import Movie
from reelkin.data.changes import RatingChanges
from reelkin.data.dataset import Dataset
from reelkin.models.activity.activity import Activity
from reelkin.models.audiences import Audiences
from reelkin.models.biases import Biases
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.content.model import ContentModel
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
    movie_vectors: Floats  # by movie row, from who watched it
    audiences: Audiences
    content: ContentModel | None  # None: the catalog has no details of a watched movie

    def with_movies(self, movies: Mapping[int, Movie]) -> Self:
        """With these movies added or edited, by their rows in the live catalog. Calls add up."""
        space, content = self.space, self.content
        if isinstance(space, LearnedSpace):
            space = space.with_genres({row: movie.genres for row, movie in movies.items()})
        if content is not None and movies:
            content = content.with_movies(movies, self.data.catalog.listed)
        return replace(self, space=space, content=content)

    def with_ratings(self, changes: RatingChanges, movie_count: int) -> Self:
        """With the live signals as they are after `changes`. Each call takes the place of the last."""
        since = self.data.ratings, changes, movie_count
        biases = None if self.biases is None else self.biases.with_ratings(*since)
        return replace(self, activity=self.activity.with_changes(*since), biases=biases)

    def factors(self, rows: Rows) -> Floats:
        """The rating model's, of any rows: from their ratings and their details. Zeros for one that has neither."""
        assert self.rating_model is not None
        factors = _take(self.rating_model.tastes.movies.means, rows)
        if self.content is not None:
            self.content.blend_factors(rows, factors)
        return factors

    def vectors(self, rows: Rows) -> Floats:
        """Inner products tell how alike any two rows are. Details make up the length that a thin audience lacks."""
        vectors = _take(self.movie_vectors, rows)
        if self.content is not None:
            vectors += (1 - np.linalg.norm(vectors, axis=1, keepdims=True)) * self.content.directions(rows)
        return vectors


@kernel
def _take(table: Floats, rows: Rows) -> Floats:
    """Zeros for a row past the last."""
    taken = np.empty((len(rows), table.shape[1]), np.float32)
    for at in range(len(rows)):
        for column in range(table.shape[1]):
            taken[at, column] = table[rows[at], column] if rows[at] < len(table) else 0
    return taken

"""Everything that answering needs, as a build leaves it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reelkin.base.arrays import Floats, Rows, SparseRows
from reelkin.base.selection import take_rows
from reelkin.base.tags import stored
from reelkin.catalog.movie import Movie
from reelkin.data.changes import RatingChanges
from reelkin.data.dataset import Dataset
from reelkin.models.activity.activity import Activity
from reelkin.models.activity.arrivals import Arrivals
from reelkin.models.audiences import Audiences
from reelkin.models.biases import Biases
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.content.details import Details
from reelkin.models.content.model import ContentModel
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.rating_model import RatingModel
from reelkin.models.space import Space, Viewer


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
    details: Details | None  # None: the catalog has none
    content: ContentModel | None  # None: it has none of a watched movie
    # By movie row, until an edit may have changed them: its most similar movies, and those that can be its reason.
    similar: SparseRows | None = None
    related: SparseRows | None = None

    @property
    def movie_count(self) -> int:
        """The rows that it knows of. The live catalog may have more."""
        return max(len(self.activity.popular), 0 if self.details is None else len(self.details))

    def knows(self, viewer: Viewer) -> bool:
        """Whether the history says anything of a taste. The default space can go by its movies' details alone."""
        space: Space = self.space
        if space.knows(viewer):
            return True
        details = self.details if isinstance(self.space, LearnedSpace) else None
        return details is not None and any(map(details.overlaps, viewer.history.movies.tolist()))

    def with_movies(self, movies: Mapping[int, Movie]) -> Self:
        """With these movies added or edited, by their rows in the live catalog. Calls add up."""
        data = self.data
        if data.meanings and movies:
            data = replace(data, meanings=data.meanings.with_movies(movies))
        if self.details is None or not movies:
            return replace(self, data=data)
        (details, changed), content = self.details.with_movies(movies), self.content
        if content is not None:
            rows, listed = np.fromiter(movies, np.int32), self.data.catalog.listed
            years = np.array([movie.year for movie in movies.values()], np.float64)
            added = (rows >= len(listed)) | ~listed.take(rows, mode="clip")
            content = content.with_forecasts(details, changed).with_exposures(details, rows, years, added)
        edited = replace(self, data=data, details=details, content=content)
        is_same = not len(changed) and data.meanings is self.data.meanings
        return edited if is_same else replace(edited, similar=None, related=None)

    def with_ratings(self, changes: RatingChanges, movie_count: int) -> Self:
        """With the live signals as they are after `changes`. Each call takes the place of the last."""
        ratings = self.data.ratings
        arrivals = Arrivals.of(self.activity.counting.config, ratings, changes, movie_count)
        biases = None if self.biases is None else self.biases.with_arrivals(ratings, arrivals)
        return replace(self, activity=self.activity.with_arrivals(ratings, arrivals), biases=biases)

    def factors(self, rows: Rows) -> Floats:
        """The rating model's, of any rows: from their ratings and their details. Zeros for one that has neither."""
        assert self.rating_model is not None
        factors = take_rows(self.rating_model.factors.movies.means, rows)
        if self.content is not None:
            self.content.blend_factors(rows, factors)
        return factors

    def vectors(self, rows: Rows) -> Floats:
        """Inner products tell how alike any two rows are. Details make up the length that a thin audience lacks."""
        vectors = take_rows(self.movie_vectors, rows)
        if self.content is not None:
            vectors += (1 - np.linalg.norm(vectors, axis=1, keepdims=True)) * self.content.directions(rows)
        return vectors

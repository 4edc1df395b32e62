"""Fits the classic spaces."""

from typing import Any

import numpy as np

from offline.compute.executor import Executor, Threads
from offline.fitting.classic.lpp import fit_lpp
from offline.fitting.options import FitOptions
from reelkin.base.errors import InputError
from reelkin.data.dataset import Dataset
from reelkin.models.classic.projected import IndexedVectors, ProjectedVectors
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.classic.sparse import SparseVectors
from reelkin.models.names import Aggregate, SpaceName
from reelkin.models.neighbors import VectorIndex

_LIST_NEIGHBORS = 200
_RATING_NEIGHBORS = 15
_DIMENSIONS = 100
_MAX_DIMENSIONS = 500
_DEFAULT_VALUE = 0.1  # what `cosine-default` puts for a missing rating


def check_options(options: FitOptions) -> None:
    if options.dimensions is None:
        return
    if options.space != SpaceName.LPP:
        raise InputError(
            f"--dimensions does not apply to --space {options.space}, which compares whole vectors; "
            "only lpp and learned project them"
        )
    if options.dimensions > _MAX_DIMENSIONS:
        raise InputError(f"--dimensions is at most {_MAX_DIMENSIONS} for --space lpp, not {options.dimensions}")


def fit_classic(
    data: Dataset, options: FitOptions, executor: Executor | None = None
) -> tuple[ClassicSpace, dict[str, Any]]:
    """The space, and the settings in force."""
    ratings = data.ratings.watches()
    ones, watched = np.ones(len(ratings), np.float32), ratings.watch_counts() > 0
    raters = ratings.by_movie(ratings.stars)
    list_neighbors, rating_neighbors = options.neighbors or _LIST_NEIGHBORS, options.neighbors or _RATING_NEIGHBORS
    aggregate = options.aggregate or Aggregate.WEIGHTED
    choices = {"neighbors": list_neighbors, "rating_neighbors": rating_neighbors, "aggregate": aggregate.value}
    watches: SparseVectors | IndexedVectors
    stars: SparseVectors | ProjectedVectors
    if options.space == SpaceName.LPP:
        settings = (options.dimensions or _DIMENSIONS, options.seed, executor or Threads())
        projection, vectors = fit_lpp(ratings, ones, *settings)
        watches = IndexedVectors(projection, vectors, VectorIndex.build(vectors, exact=True))
        stars = ProjectedVectors(*fit_lpp(ratings, np.nan_to_num(ratings.stars), *settings))
        choices["dimensions"] = projection.shape[1]
    else:
        missing = _DEFAULT_VALUE if options.space == SpaceName.COSINE_DEFAULT else 0.0
        euclidean = options.space == SpaceName.EUCLIDEAN
        watches, stars = (
            SparseVectors.of(by_movie, ratings.user_count, int(watched.sum()), missing=missing, euclidean=euclidean)
            for by_movie in (ratings.by_movie(ones), raters)
        )
    return ClassicSpace(ratings, watched, raters, watches, stars, list_neighbors, rating_neighbors, aggregate), choices

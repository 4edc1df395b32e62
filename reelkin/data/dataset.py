"""Ratings with their ids and catalog: what a model is fitted on, and keeps."""

from dataclasses import dataclass

from reelkin.base.ids import IdMap
from reelkin.base.tags import stored
from reelkin.catalog.columns import Catalog
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale


@stored("dataset")
@dataclass(frozen=True)
class Dataset:
    """`users` and `movies` name the rows of `ratings`. A movie of the catalog has a row, rated or not."""

    users: IdMap
    movies: IdMap
    ratings: Ratings
    catalog: Catalog
    scale: Scale | None  # None: no row has stars

"""Ratings with their ids and catalog: what a model is fitted on, and keeps."""

from dataclasses import dataclass

from reelkin.catalog import Catalog
from reelkin.history import Ratings
from reelkin.ids import IdMap


@dataclass(frozen=True)
class Dataset:
    """`users` and `movies` name the rows of `ratings`. Movies that nobody watched are only in the catalog."""

    users: IdMap
    movies: IdMap
    ratings: Ratings
    catalog: Catalog

"""Ratings with their ids and catalog: what a model is fitted on, and keeps."""

from dataclasses import dataclass, field, replace
from typing import Self

from reelkin.base.ids import IdMap
from reelkin.base.tags import stored
from reelkin.catalog.columns import Catalog
from reelkin.catalog.meanings import Meanings
from reelkin.catalog.shows import shows_of
from reelkin.data.handover import Handover
from reelkin.data.log import NO_TIMES, EventLog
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
    events: EventLog | None = None  # None: each of the ratings is one event
    handover: Handover = field(default_factory=Handover)
    meanings: Meanings | None = None  # None: no text model

    @classmethod
    def of(cls, users: IdMap, movies: IdMap, log: EventLog, catalog: Catalog, scale: Scale | None) -> Self:
        ratings, events = log.derive(len(movies), shows_of(catalog).parents)
        return cls(users, movies, ratings, catalog, scale, events)

    @property
    def log(self) -> EventLog:
        return EventLog.of(self.ratings) if self.events is None else self.events

    def undated(self) -> Self:
        events = None if self.events is None else self.events._replace(times=NO_TIMES)
        return replace(self, ratings=self.ratings.undated(), events=events)

"""A user's ratings, events and neighbors."""

from typing import Annotated, Literal, NotRequired

from pydantic import BaseModel, Field, with_config
from typing_extensions import TypedDict

from app.schemas.values import BodyId, Entries, ListLabel, Score, Stars, Timestamp, body_config, example
from reelkin.recommend.options import MAX_DEPTH

_IGNORED = Field(description="Ignored, so that a history can be sent back as is.")

_FURTHEST = Field(ge=0, le=1, description="How far an earlier play went, if further. Left out once it is finished.")
_PLAYED_AT = Field(description="The time of the latest play, if that is not `timestamp`.")
_REWATCHED = Field(description="It was finished, and has been played again.")
_SAVED = Field(description="It is on the watchlist.")
_DISMISSED = Field(description="The user is not interested.")

EventName = Literal["play", "like", "dislike", "unrate", "save", "unsave", "dismiss", "undismiss"]
Progress = Annotated[
    float, Field(ge=0, le=1, description="How far a play went: a watch from 0.5, finished from 0.9. By default, 1.")
]


@with_config(extra="forbid")
class MovieRating(TypedDict):
    """A rating, a watch, or with `type` any other event. It can also be an item of a history."""

    movie: BodyId
    rating: NotRequired[Stars | None]
    timestamp: NotRequired[Timestamp | None]
    type: NotRequired[EventName | None]
    progress: NotRequired[Progress | None]
    furthest: NotRequired[Annotated[float | None, _FURTHEST]]
    played_at: NotRequired[Annotated[Timestamp | None, _PLAYED_AT]]
    rewatched: NotRequired[Annotated[bool | None, _REWATCHED]]
    saved: NotRequired[Annotated[bool | None, _SAVED]]
    dismissed: NotRequired[Annotated[bool | None, _DISMISSED]]
    title: NotRequired[Annotated[str | None, _IGNORED]]
    year: NotRequired[Annotated[int | None, _IGNORED]]


@with_config(extra="forbid")
class UserRating(MovieRating):
    user: BodyId
    list: NotRequired[ListLabel | None]


@with_config(extra="forbid")
class UserEvent(TypedDict):
    user: BodyId
    movie: BodyId
    type: EventName
    progress: NotRequired[Progress | None]
    timestamp: NotRequired[Timestamp | None]
    list: NotRequired[ListLabel | None]


class NewRating(BaseModel):
    model_config = body_config({"rating": 4})

    rating: Stars | None = None
    timestamp: Timestamp | None = None
    list: ListLabel | None = None


class NewRatings(BaseModel):
    model_config = body_config(
        {"ratings": [{"user": "ada", "movie": "1", "rating": 5, "timestamp": "2024-05-01T18:30:00Z"}]}
    )

    ratings: Annotated[list[UserRating], Entries]


class NewEvents(BaseModel):
    model_config = body_config({"events": [{"user": "ada", "movie": "1", "type": "play", "progress": 0.8}]})

    events: Annotated[list[UserEvent], Entries]


class HeldEvent(TypedDict):
    rating: Annotated[float | None, Field(description="Null for a watch with no rating, and for other events.")]
    timestamp: Annotated[float | None, Field(description="Unix seconds. Null if the input had none.")]
    type: NotRequired[Annotated[EventName, Field(description="Left out for a rating or a whole watch.")]]
    progress: NotRequired[Annotated[float, Field(description="Of the latest play. Left out for a plain watch.")]]
    furthest: NotRequired[Annotated[float, _FURTHEST]]
    played_at: NotRequired[Annotated[float, _PLAYED_AT]]
    rewatched: NotRequired[Annotated[bool, _REWATCHED]]
    saved: NotRequired[Annotated[bool, _SAVED]]
    dismissed: NotRequired[Annotated[bool, _DISMISSED]]


@with_config(example(user="ada", movie="2571", rating=4.5, timestamp=1714588200))
class StoredRating(HeldEvent):
    """What holds now, which is not what was sent if that was older than what was there."""

    user: str
    movie: str


@with_config(example(stored=1))
class StoredRatings(TypedDict):
    stored: int


@with_config(example(movie="2571", title="Matrix, The", rating=4.5, timestamp=1714588200))
class HistoryItem(HeldEvent):
    movie: str
    title: str | None
    year: NotRequired[int | None]


class HistoryQuery(BaseModel):
    details: bool = Field(False, description="Adds each movie's `year`, and `erased`.")


class History(TypedDict):
    items: list[HistoryItem]
    erased: NotRequired[Annotated[bool, Field(description="Whether the user has ever been erased.")]]


class Merge(BaseModel):
    model_config = body_config({"from": "visitor-81f3"})

    visitor: BodyId = Field(alias="from", description="The id under which the history is stored now.")


@with_config(example(moved=12))
class Merged(TypedDict):
    moved: Annotated[int, Field(description="How many movies.")]


class NeighborsQuery(BaseModel):
    n: int | None = Field(None, ge=1, le=MAX_DEPTH, description="At most this many. By default, all who vote.")


@with_config(example(user="4169", similarity=0.74))
class Neighbor(TypedDict):
    user: str
    similarity: Score


class Neighbors(TypedDict):
    items: list[Neighbor]

"""A user's ratings and neighbors."""

from typing import Annotated, NotRequired

from pydantic import BaseModel, Field, with_config
from typing_extensions import TypedDict

from app.schemas.values import BodyId, Entries, Score, Stars, Timestamp, body_config, example
from reelkin.recommend.rank import MAX_DEPTH


@with_config(extra="forbid")
class MovieRating(TypedDict):
    movie: BodyId
    rating: NotRequired[Stars | None]
    timestamp: NotRequired[Timestamp | None]
    title: NotRequired[Annotated[str | None, Field(description="Ignored, so that a history can be sent back as is.")]]


@with_config(extra="forbid")
class UserRating(MovieRating):
    user: BodyId


class NewRating(BaseModel):
    model_config = body_config({"rating": 4})

    rating: Stars | None = None
    timestamp: Timestamp | None = None


class NewRatings(BaseModel):
    model_config = body_config(
        {"ratings": [{"user": "ada", "movie": "1", "rating": 5, "timestamp": "2024-05-01T18:30:00Z"}]}
    )

    ratings: Annotated[list[UserRating], Entries]


@with_config(example(user="ada", movie="2571", rating=4.5, timestamp=1714588200))
class StoredRating(TypedDict):
    user: str
    movie: str
    rating: float | None
    timestamp: float


@with_config(example(stored=1))
class StoredRatings(TypedDict):
    stored: int


@with_config(example(movie="2571", title="Matrix, The", rating=4.5, timestamp=1714588200))
class HistoryItem(TypedDict):
    movie: str
    title: str | None
    rating: Annotated[float | None, Field(description="Null for a watch with no rating.")]
    timestamp: Annotated[float | None, Field(description="Unix seconds. Null if the input file had none.")]


class History(TypedDict):
    items: list[HistoryItem]


class NeighborsQuery(BaseModel):
    n: int | None = Field(None, ge=1, le=MAX_DEPTH, description="At most this many. By default, all who vote.")


@with_config(example(user="4169", similarity=0.74))
class Neighbor(TypedDict):
    user: str
    similarity: Score


class Neighbors(TypedDict):
    items: list[Neighbor]

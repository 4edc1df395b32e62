"""A history from another site."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, Field, with_config
from typing_extensions import TypedDict

from app.schemas.values import Score, example

_EXAMPLE = "Date,Name,Year,Letterboxd URI,Rating\n2024-05-01,The Matrix,1999,,4.5\n"
_FILE = {"schema": {"type": "string", "format": "binary"}, "example": _EXAMPLE}

# Any content type is taken. This is the one that generated clients know how to send.
FILE_BODY: dict[str, Any] = {"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}}


class ImportQuery(BaseModel):
    filename: str = Field("", max_length=1000, description="A file with `watchlist` in its name is read as saves.")


@with_config(example(movie="2571", rating=4.5, timestamp=1714521600))
class ImportedRating(TypedDict):
    movie: str
    rating: Annotated[Score | None, Field(description="On the model's scale. Null for a watch, or if it has no scale.")]
    timestamp: Annotated[float | None, Field(description="Unix seconds. Null if the row has no usable date.")]
    type: NotRequired[Annotated[Literal["like", "save"], Field(description="Left out for a rating or a watch.")]]


@with_config(example(title="Stalker", year=1979))
class Unmatched(TypedDict):
    title: str
    year: int | None


class Imported(TypedDict):
    ratings: Annotated[list[ImportedRating], Field(description="One for each movie. Can be sent as a visitor's.")]
    unmatched: list[Unmatched]

"""Queries and bodies. The entries of a long list are TypedDicts, which validate several times faster than models."""

from typing import Annotated, Any, NotRequired

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, with_config
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from app.schemas.values import BodyId, Genre, Id, Stars, Timestamp, Title, Year
from reelkin.catalog.live import Filters
from reelkin.recommend.rank import MAX_DEPTH

MAX_ENTRIES = 20_000

_FailFast = Field(fail_fast=True)
_Limited = Field(max_length=MAX_ENTRIES, fail_fast=True)
_ANY = "Repeat it in a query; give an array in a body."


def _body(example: dict[str, Any]) -> ConfigDict:
    """A field that is not known is refused, since `stars` for `rating` would otherwise pass as a mere watch."""
    return ConfigDict(strict=True, extra="forbid", cache_strings="keys", json_schema_extra={"examples": [example]})


class Page(BaseModel):
    n: int = Field(10, ge=1, le=MAX_DEPTH, description="How many to return.")
    offset: int = Field(0, ge=0, lt=MAX_DEPTH, description=f"How many to skip. `offset + n` is at most {MAX_DEPTH}.")

    @field_validator("offset")
    @classmethod
    def _check_depth(cls, offset: int, info: ValidationInfo) -> int:
        if offset + info.data.get("n", 0) > MAX_DEPTH:
            raise PydanticCustomError("too_deep", "offset + n should be at most {limit}", {"limit": MAX_DEPTH})
        return offset


class NeighborsQuery(BaseModel):
    n: int | None = Field(None, ge=1, le=MAX_DEPTH, description="At most this many. By default, all who vote.")


class FilteredPage(Page):
    genre: Annotated[list[Genre], _FailFast] | None = Field(None, description=f"Any of these genres. {_ANY}")
    year_from: Year | None = Field(None, description="Released in this year or later.")
    year_to: Year | None = Field(None, description="Released in this year or earlier.")
    exclude: Annotated[list[BodyId], _FailFast] | None = Field(None, description=f"None of these movies. {_ANY}")
    only: Annotated[list[BodyId], _FailFast] | None = Field(None, description=f"None but these movies. {_ANY}")

    def filters(self) -> Filters:
        return Filters(self.genre or (), self.year_from, self.year_to, self.exclude or (), self.only)


class SearchQuery(FilteredPage):
    q: str = Field("", max_length=1000, description="Words of a title, or their beginnings. Without it, the popular.")


class ListQuery(FilteredPage):
    diversity: float = Field(0, ge=0, le=1, description="Higher puts movies that are less alike near the top.")
    explain: bool = Field(False, description="Add `predicted_rating`, `because` and `neighbors` to each item.")


@with_config(extra="forbid")
class MovieRating(TypedDict):
    movie: BodyId
    rating: NotRequired[Stars | None]
    timestamp: NotRequired[Timestamp | None]
    title: NotRequired[Annotated[str | None, Field(description="Ignored, so that a history can be sent back as is.")]]


@with_config(extra="forbid")
class UserRating(MovieRating):
    user: BodyId


class Visit(ListQuery):
    model_config = _body({"ratings": [{"movie": "1", "rating": 5}, {"movie": "2"}], "n": 5, "explain": True})

    ratings: Annotated[list[MovieRating], _Limited]


class NewRating(BaseModel):
    model_config = _body({"rating": 4})

    rating: Stars | None = None
    timestamp: Timestamp | None = None


class NewRatings(BaseModel):
    model_config = _body({"ratings": [{"user": "ada", "movie": "1", "rating": 5, "timestamp": "2024-05-01T18:30:00Z"}]})

    ratings: Annotated[list[UserRating], _Limited]


class PairQuery(BaseModel):
    user: Id = Field(examples=["1"])
    movie: Id = Field(examples=["1"])


@with_config(extra="ignore")
class Pair(TypedDict):
    user: BodyId
    movie: BodyId


class Pairs(BaseModel):
    model_config = _body({"pairs": [{"user": "1", "movie": "1"}, {"user": "2", "movie": "1"}]})

    pairs: Annotated[list[Pair], _Limited]


class MovieChange(BaseModel):
    """Only the fields given change. Null clears a title or a year."""

    model_config = _body({"title": "Stalker", "year": 1979, "genres": ["Drama", "Sci-Fi"], "hidden": False})

    title: Title | None = None
    year: Year | None = None
    genres: list[Genre] = Field([], max_length=100)
    hidden: bool = Field(False, description="A hidden movie is in no list and no search, but can be read and rated.")
    movie: BodyId | None = Field(None, description="If given, the id in the path. So a movie can be sent back as read.")

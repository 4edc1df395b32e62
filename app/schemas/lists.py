"""Recommendations and similar movies."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from app.schemas.filters import FilteredPage
from app.schemas.items import Items
from app.schemas.users import MovieRating
from app.schemas.values import EXAMPLE_VERSION, Entries, ModelVersion, body_config

ListSource = Annotated[Literal["personal", "popular"], Field(description="`popular` when there is no history to use.")]


class ListQuery(FilteredPage):
    diversity: float = Field(0, ge=0, le=1, description="Higher puts movies that are less alike near the top.")
    explain: bool = Field(False, description="Add `predicted_rating`, `because` and `neighbors` to each item.")


class Visit(ListQuery):
    model_config = body_config({"ratings": [{"movie": "1", "rating": 5}, {"movie": "2"}], "n": 5, "explain": True})

    ratings: Annotated[list[MovieRating], Entries]


class Recommendations(TypedDict):
    user: Annotated[str | None, Field(description="Null for a visitor.", examples=["1"])]
    source: ListSource
    model: Annotated[ModelVersion, Field(examples=[EXAMPLE_VERSION])]
    items: Items
    unknown_movies: NotRequired[Annotated[list[str], Field(description="Only for a visitor.", examples=[[]])]]


class SimilarMovies(TypedDict):
    movie: Annotated[str, Field(examples=["541"])]
    source: Annotated[Literal["similar", "popular"], Field(description="`popular` if the model has no rating of it.")]
    model: Annotated[ModelVersion, Field(examples=[EXAMPLE_VERSION])]
    items: Items

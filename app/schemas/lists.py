"""Recommendations and similar movies."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from app.schemas.filters import FilteredPage
from app.schemas.items import Items
from app.schemas.users import MovieRating
from app.schemas.values import EXAMPLE_VERSION, Entries, Id, ListId, ModelVersion, body_config
from reelkin.catalog.filters import Filters, Visible
from reelkin.recommend.lists import ListOptions

ListSource = Literal["personal", "popular"]
VisitorEntries = Annotated[list[MovieRating], Entries]
UnknownMovies = Annotated[list[str], Field(description="Only for a visitor.", examples=[[]])]


class ListQuery(FilteredPage):
    diversity: float = Field(0, ge=0, le=1, description="Higher puts movies that are less alike near the top.")
    novelty: float = Field(0, ge=0, le=1, description="Higher favors movies that fewer people know.")
    min_rating: float | None = Field(None, ge=-1e30, le=1e30, description="The lowest predicted rating to list.")
    explain: bool = Field(False, description="Add `predicted_rating`, `reason`, `because` and `neighbors` to items.")
    include_seen: bool = Field(False, description="Also list what is in the history, unless it was dismissed.")

    def options(self, filters: Filters, visible: Visible) -> ListOptions:
        rules = self.diversity, self.min_rating, self.novelty
        return ListOptions(self.n, self.offset, filters, *rules, self.explain, visible, include_seen=self.include_seen)


class SimilarQuery(ListQuery):
    user: Id | None = Field(None, description="Leave out what this user has seen, saved or dismissed.")


class ListBody(ListQuery):
    model_config = body_config({"n": 5, "year_from": 1990})


class Visit(ListQuery):
    model_config = body_config({"ratings": [{"movie": "1", "rating": 5}, {"movie": "2"}], "n": 5, "explain": True})

    ratings: VisitorEntries


class Answer(TypedDict):
    source: Annotated[ListSource, Field(description="`popular` when no history shaped the answer.")]
    model: Annotated[ModelVersion, Field(examples=[EXAMPLE_VERSION])]


class Recommendations(Answer):
    user: Annotated[str | None, Field(description="Null for a visitor.", examples=["1"])]
    list: ListId
    items: Items
    unknown_movies: NotRequired[UnknownMovies]


class SimilarMovies(TypedDict):
    movie: Annotated[str, Field(examples=["541"])]
    source: Annotated[Literal["similar", "popular"], Field(description="`popular` if nothing is known of the movie.")]
    model: Annotated[ModelVersion, Field(examples=[EXAMPLE_VERSION])]
    list: ListId
    items: Items

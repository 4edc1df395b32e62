"""Recommendations and similar movies."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from app.schemas.filters import FilteredPage
from app.schemas.items import Items
from app.schemas.users import MovieRating
from app.schemas.values import EXAMPLE_VERSION, BodyId, Entries, Id, ListId, ModelVersion, body_config
from reelkin.catalog.filters import Filters, Visible
from reelkin.recommend.options import MAX_DEPTH, ListOptions
from reelkin.recommend.parsing import Boosts, Caps
from reelkin.recommend.rules.rotation import seed_of

ListSource = Literal["personal", "popular"]
VisitorEntries = Annotated[list[MovieRating], Entries]
UnknownMovies = Annotated[list[str], Field(description="Only for a visitor.", examples=[[]])]


class ListQuery(FilteredPage):
    diversity: float = Field(0, ge=0, le=1, description="Higher puts movies that are less alike near the top.")
    novelty: float = Field(0, ge=0, le=1, description="Higher favors movies that fewer people know.")
    min_rating: float | None = Field(None, ge=-1e30, le=1e30, description="The lowest predicted rating to list.")
    explain: bool = Field(False, description="Add `predicted_rating`, `reason`, `because` and `neighbors` to items.")
    include_seen: bool = Field(False, description="Also list what is in the history, unless it was dismissed.")
    pin: Annotated[list[BodyId], Field(max_length=MAX_DEPTH, fail_fast=True)] | None = Field(
        None, description="Movies that come first, in this order, if they pass the filters and are unseen."
    )
    boost: Boosts = None
    max_per: Caps = None
    rotation: float | None = Field(
        None, ge=0, le=1, description="How much the list varies with the user and `seed`. On by default for home pages."
    )
    seed: BodyId | None = Field(None, description="Of the rotation. By default, today's date in UTC.")

    def options(self, filters: Filters, visible: Visible, user: str | None, now: float) -> ListOptions:
        return ListOptions(
            self.n,
            self.offset,
            filters,
            self.diversity,
            self.min_rating,
            self.novelty,
            self.explain,
            visible,
            None,
            self.include_seen,
            self.pin or (),
            [one.boost() for one in self.boost] if self.boost else (),
            self.max_per,
            self.rotation or 0,
            seed_of(user, self.seed, now) if self.rotation else "",
        )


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

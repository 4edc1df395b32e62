"""A home page, and movie night."""

from typing import Annotated, NotRequired

from pydantic import AfterValidator, BaseModel, Field
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from app.schemas.filters import Sort
from app.schemas.items import Items
from app.schemas.lists import Answer, ListQuery, UnknownMovies, VisitorEntries
from app.schemas.playback import Playables
from app.schemas.values import BodyId, Id, ListId, ListLabel, Title, body_config
from reelkin.recommend.rows import RowKind

MAX_ROWS = 20
MAX_MEMBERS = 10


def _distinct(users: list[str]) -> list[str]:
    if len(distinct := list(dict.fromkeys(users))) < 2:
        raise PydanticCustomError("too_few", "A group needs at least 2 different users")
    return distinct


class RowBody(ListQuery):
    """Its filters apply on top of the page's. Any other option that it leaves out is the page's."""

    model_config = body_config({"kind": "for_you", "title": "Comedies", "genre": ["Comedy"]})

    kind: RowKind
    title: Title | None = Field(None, description="It may hold `{movie}` or `{value}`, for what the row follows from.")
    movie: BodyId | None = Field(None, description="What a `because` row follows from, in place of a favorite.")
    sort: Sort | None = None
    extends: ListLabel | None = Field(
        None, description="For “See all”, a row's `list`. If a stored page has that row, its options lie under these."
    )


class PageChoice(BaseModel):
    page: Id | None = Field(None, description="A stored page. By default the one named `home`, if there is one.")


class HomeQuery(PageChoice, ListQuery):
    pass


class PageBody(ListQuery):
    model_config = body_config({"n": 5, "rows": [{"kind": "for_you"}, {"kind": "because"}, {"kind": "trending"}]})

    rows: Annotated[list[RowBody], Field(max_length=MAX_ROWS, fail_fast=True)] | None = Field(
        None, description="By default, the usual rows that have something to show."
    )


class HomeBody(PageChoice, PageBody):
    pass


class VisitorsHomeBody(HomeBody):
    model_config = body_config({"ratings": [{"movie": "1", "rating": 5}, {"movie": "2"}], "n": 5})

    ratings: VisitorEntries = Field([])


class GroupBody(ListQuery):
    model_config = body_config({"users": ["1", "2"], "n": 5})

    users: Annotated[
        list[BodyId], Field(min_length=2, max_length=MAX_MEMBERS, fail_fast=True), AfterValidator(_distinct)
    ]


class HomeRow(TypedDict):
    kind: RowKind
    title: Annotated[str, Field(examples=["Top picks for you"])]
    list: ListId
    items: Playables
    movie: NotRequired[Annotated[str, Field(description="The movie that a `because` row follows from.")]]
    genre: NotRequired[Annotated[str, Field(description="The genre of a default row that keeps to one.")]]
    attribute: NotRequired[Annotated[str, Field(description="With `value`, what the movies of a `taste` row share.")]]
    value: NotRequired[str]


class Home(Answer):
    user: Annotated[str | None, Field(description="Null for a visitor.", examples=["1"])]
    rows: Annotated[list[HomeRow], Field(description="No movie is in two. A row that would be empty is left out.")]
    experiment: NotRequired[Annotated[str, Field(description="With `variant`, if one is running on this page.")]]
    variant: NotRequired[Annotated[str, Field(description="One that the site serves itself has no rows.")]]
    unknown_movies: NotRequired[UnknownMovies]


class GroupRecommendations(Answer):
    users: Annotated[list[str], Field(examples=[["1", "2"]])]
    unknown_users: Annotated[list[str], Field(description="Those with no history, who had no say.", examples=[[]])]
    list: ListId
    items: Items

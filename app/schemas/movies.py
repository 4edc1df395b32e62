"""Searching, reading and changing the catalog."""

from collections.abc import Mapping, Sequence
from typing import Annotated, NotRequired

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, with_config
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from app.schemas.filters import FilteredPage, Sort
from app.schemas.items import MATRIX, Described, Items
from app.schemas.values import BodyId, Entries, Genre, Id, ListId, Title, Year, body_config, example, explained
from reelkin.catalog.movie import RESERVED_NAMES
from reelkin.catalog.values import AttributeKind

_MAX_ATTRIBUTES = 200
_STALKER = {"title": "Stalker", "year": 1979, "genres": ["Drama", "Sci-Fi"], "hidden": False}

Scalar = bool | int | float | str


def _unreserved(name: str) -> str:
    if name in RESERVED_NAMES:
        raise PydanticCustomError("reserved", "This is a field of its own, so give it outside `attributes`")
    return name


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise PydanticCustomError("nul", "Text can't hold a NUL character")
    return text


_NoNul = AfterValidator(_without_nul)
_Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_unreserved), _NoNul
]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00]*$")]
_Value = Annotated[
    bool
    | Annotated[int, Field(gt=-(2**63), lt=2**63)]
    | Annotated[float, Field(allow_inf_nan=False)]
    | _Text
    | Annotated[list[Annotated[_Text, Field(min_length=1)]], Entries]
    | None,
    explained("An attribute is a number, true or false, text or an array of texts, with no NUL. Null removes it"),
]


class SearchQuery(FilteredPage):
    q: str = Field(
        "",
        max_length=1000,
        description="A title, names, a topic, a year or an IMDb id. The last word may be unfinished.",
    )
    user: Id | None = Field(None, description="Orders the matches of `q` by this user's taste too.")
    sort: Sort | None = None


class FoundMovies(TypedDict):
    list: ListId
    items: Items


@with_config(example(**MATRIX, hidden=False, attributes={"runtime": 136, "regions": ["DE", "US"]}))
class MovieDetails(Described):
    hidden: bool
    attributes: Mapping[str, Scalar | Sequence[str]]


class _Fields(TypedDict, total=False):
    title: Annotated[Title, _NoNul] | None
    year: Year | None
    genres: Annotated[list[Annotated[Genre, _NoNul]], Field(max_length=100, fail_fast=True)]
    hidden: Annotated[bool, Field(description="It is in no list or search, and only a key can read or rate it.")]
    attributes: Annotated[dict[_Name, _Value], Field(max_length=_MAX_ATTRIBUTES, description="Merged with its others.")]


@with_config(body_config(_STALKER))
class MovieChange(_Fields):
    """Only the fields given change. Null clears a title, a year or an attribute."""

    movie: NotRequired[Annotated[BodyId | None, Field(description="If given, the id in the path.")]]


@with_config(extra="forbid", strict=True)
class NamedChange(_Fields):
    movie: BodyId


class MovieChanges(BaseModel):
    model_config = body_config({"movies": [{"movie": "1", **_STALKER}]})

    movies: Annotated[list[NamedChange], Entries]


@with_config(example(stored=1))
class StoredMovies(TypedDict):
    stored: int


class ValueCount(TypedDict):
    value: Scalar
    count: Annotated[int, Field(description="How many movies that a list may hold have it.")]


@with_config(example(name="regions", kind="list", values=[{"value": "DE", "count": 4210}]))
class Attribute(TypedDict):
    name: str
    kind: AttributeKind
    values: Annotated[list[ValueCount], Field(description="The commonest, first.")]


class Attributes(TypedDict):
    items: list[Attribute]

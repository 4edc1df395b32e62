"""Searching, reading and changing the catalog."""

from pydantic import BaseModel, Field, with_config
from typing_extensions import TypedDict

from app.schemas.filters import FilteredPage
from app.schemas.items import MATRIX, Described, Items
from app.schemas.values import BodyId, Genre, Title, Year, body_config, example


class SearchQuery(FilteredPage):
    q: str = Field("", max_length=1000, description="Words of a title, or their beginnings. Without it, the popular.")


class FoundMovies(TypedDict):
    items: Items


@with_config(example(**MATRIX, hidden=False))
class MovieDetails(Described):
    hidden: bool


class MovieChange(BaseModel):
    """Only the fields given change. Null clears a title or a year."""

    model_config = body_config({"title": "Stalker", "year": 1979, "genres": ["Drama", "Sci-Fi"], "hidden": False})

    title: Title | None = None
    year: Year | None = None
    genres: list[Genre] = Field([], max_length=100)
    hidden: bool = Field(False, description="A hidden movie is in no list and no search, but can be read and rated.")
    movie: BodyId | None = Field(None, description="If given, the id in the path. So a movie can be sent back as read.")

"""A movie as it stands in a list."""

from collections.abc import Sequence
from typing import Annotated, NotRequired

from pydantic import Field, with_config
from typing_extensions import TypedDict

from app.schemas.values import (
    Plain,
    Score,
    example,
)

MATRIX = {"movie": "2571", "title": "Matrix, The", "year": 1999, "genres": ["Action", "Sci-Fi"]}


class Described(TypedDict):
    movie: str
    title: str | None
    year: int | None
    genres: Sequence[str]


@with_config(example(movie="541", title="Blade Runner", contribution=0.21))
class Reason(TypedDict):
    movie: str
    title: str | None
    contribution: Annotated[Score, Field(description="What this movie added to the score.")]


@with_config(example(**MATRIX, score=0.83))
class Item(Described):
    """The last three fields come with `explain`."""

    score: Annotated[Score, Field(description="Higher is better. Comparable only within one list.")]
    predicted_rating: NotRequired[Annotated[float | None, Field(description="Null if the data holds only watches.")]]
    because: NotRequired[Annotated[list[Reason], Field(description="The history's largest shares of the score.")]]
    neighbors: NotRequired[Annotated[int, Field(description="How many similar users watched it.")]]


Items = Annotated[list[Item], Plain]

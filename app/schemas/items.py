"""A movie as it stands in a list."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired

from pydantic import Field, with_config
from typing_extensions import TypedDict

from app.schemas.values import Plain, Score, example
from reelkin.recommend.explain import Reason

MATRIX = {"movie": "2571", "title": "Matrix, The", "year": 1999, "genres": ["Action", "Sci-Fi"]}


class Described(TypedDict):
    movie: str
    title: str | None
    year: int | None
    genres: Sequence[str]


@with_config(example(movie="541", title="Blade Runner", rating=4.5, contribution=0.21))
class Cause(TypedDict):
    movie: str
    title: str | None
    rating: Annotated[float | None, Field(description="The viewer's own. Null if they gave no stars.")]
    contribution: Annotated[Score, Field(description="How far the score would fall without this movie.")]


@with_config(example(attribute="cast", value="Keanu Reeves"))
class Match(TypedDict):
    attribute: Annotated[str, Field(description="Also `title`, `genres` or `year`.")]
    value: str | int


@with_config(example(**MATRIX, score=0.83))
class Item(Described):
    """`attributes` comes with `fields`, `matched` with a search, and the rest with `explain`."""

    score: Annotated[Score, Field(description="Higher is better. Comparable only within one list.")]
    attributes: NotRequired[Annotated[dict[str, Any], Field(description="Those of `fields` that the movie has.")]]
    matched: NotRequired[Annotated[list[Match], Field(description="What the search found it by.")]]
    predicted_rating: NotRequired[Annotated[float | None, Field(description="Null if the data holds no stars.")]]
    reason: NotRequired[Annotated[Reason | None, Field(description="Null if none can be shown.")]]
    because: NotRequired[Annotated[list[Cause], Field(description="Empty unless the reason is `history`.")]]
    neighbors: NotRequired[Annotated[int, Field(description="How many similar users watched it.")]]
    attribute: NotRequired[Annotated[str, Field(description="With `value`, what the viewer favors, for a `taste`.")]]
    value: NotRequired[str]


Items = Annotated[list[Item], Plain]

"""What the routes answer. These are plain dicts at run time: mypy and the schema tests hold them to their shapes."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired, cast

import numpy as np
from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

ModelVersion = Annotated[str, Field(description="The model version that answered.")]
ListSource = Annotated[Literal["personal", "popular"], Field(description="`popular` when there is no history to use.")]

_MATRIX = {"movie": "2571", "title": "Matrix, The", "year": 1999, "genres": ["Action", "Sci-Fi"]}
_VERSION = "20260501-183000-000"


def short(value: float) -> float:
    """As a float32, which is written in its fewest digits: 3.7, not 3.700000047683716."""
    return cast(float, np.float32(value))


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class _Described(TypedDict):
    movie: str
    title: str | None
    year: int | None
    genres: Sequence[str]


@with_config(_example(**_MATRIX, hidden=False))
class MovieDetails(_Described):
    hidden: bool


@with_config(_example(movie="541", title="Blade Runner", contribution=0.21))
class Reason(TypedDict):
    movie: str
    title: str | None
    contribution: Annotated[float, Field(description="What this movie added to the score.")]


@with_config(_example(**_MATRIX, score=0.83))
class Item(_Described):
    """The last three fields come with `explain`."""

    score: Annotated[float, Field(description="Higher is better. Comparable only within one list.")]
    predicted_rating: NotRequired[Annotated[float | None, Field(description="Null if the data holds only watches.")]]
    because: NotRequired[Annotated[list[Reason], Field(description="The history's largest shares of the score.")]]
    neighbors: NotRequired[Annotated[int, Field(description="How many similar users watched it.")]]


class Recommendations(TypedDict):
    user: Annotated[str | None, Field(description="Null for a visitor.", examples=["1"])]
    source: ListSource
    model: Annotated[ModelVersion, Field(examples=[_VERSION])]
    items: list[Item]
    unknown_movies: NotRequired[Annotated[list[str], Field(description="Only for a visitor.", examples=[[]])]]


class SimilarMovies(TypedDict):
    movie: Annotated[str, Field(examples=["541"])]
    source: Annotated[Literal["similar", "popular"], Field(description="`popular` if the model has no rating of it.")]
    model: Annotated[ModelVersion, Field(examples=[_VERSION])]
    items: list[Item]


class FoundMovies(TypedDict):
    items: list[Item]


@with_config(_example(user="1", movie="2571", rating=4.31, source="personal", neighbors=24, model=_VERSION))
class Prediction(TypedDict):
    user: str
    movie: str
    rating: Annotated[float | None, Field(description="Null for an unknown movie in a batch.")]
    source: Literal["personal", "baseline", "unknown"]
    neighbors: Annotated[int, Field(description="How many similar users took part.")]
    model: ModelVersion


class Predictions(TypedDict):
    predictions: list[Prediction]


@with_config(_example(user="4169", similarity=0.74))
class Neighbor(TypedDict):
    user: str
    similarity: float


class Neighbors(TypedDict):
    items: list[Neighbor]


@with_config(_example(movie="2571", title="Matrix, The", rating=4.5, timestamp=1714588200))
class HistoryItem(TypedDict):
    movie: str
    title: str | None
    rating: Annotated[float | None, Field(description="Null for a watch with no rating.")]
    timestamp: Annotated[float | None, Field(description="Unix seconds. Null if the input file had none.")]


class History(TypedDict):
    items: list[HistoryItem]


@with_config(_example(user="ada", movie="2571", rating=4.5, timestamp=1714588200))
class StoredRating(TypedDict):
    user: str
    movie: str
    rating: float | None
    timestamp: float


@with_config(_example(stored=1))
class StoredRatings(TypedDict):
    stored: int


class Health(TypedDict):
    status: Literal["ok"]


@with_config(_example(status="ok", model=_VERSION, database="up"))
class Readiness(Health):
    model: ModelVersion
    database: Annotated[Literal["up", "down"], Field(description="While it is down, reads go on and writes get 503.")]

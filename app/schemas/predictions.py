"""Pairs of a user and a movie, and the ratings predicted for them."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, with_config
from typing_extensions import TypedDict

from app.schemas.values import EXAMPLE_VERSION, BodyId, Entries, Id, ModelVersion, Plain, Score, body_config, example


class PairQuery(BaseModel):
    user: Id
    movie: Id


@with_config(extra="ignore")
class Pair(TypedDict):
    user: BodyId
    movie: BodyId


class Pairs(BaseModel):
    model_config = body_config({"pairs": [{"user": "1", "movie": "1"}, {"user": "2", "movie": "1"}]})

    pairs: Annotated[list[Pair], Entries]


@with_config(example(user="1", movie="2571", rating=4.31, source="personal", neighbors=24, model=EXAMPLE_VERSION))
class Prediction(TypedDict):
    user: str
    movie: str
    rating: Annotated[Score | None, Field(description="Null for an unknown movie in a batch.")]
    source: Literal["personal", "baseline", "unknown"]
    neighbors: Annotated[int, Plain, Field(description="How many similar users took part.")]
    model: ModelVersion


class Predictions(TypedDict):
    predictions: list[Prediction]

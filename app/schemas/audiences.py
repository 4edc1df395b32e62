"""A movie's audience."""

from typing import Annotated

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from app.schemas.values import EXAMPLE_VERSION, ModelVersion
from reelkin.live.audience import USUAL_SIZE

MAX_AUDIENCE = 10_000


class AudienceQuery(BaseModel):
    n: int = Field(USUAL_SIZE, ge=1, le=MAX_AUDIENCE, description="How many users. `reelkin export` gives any number.")


class Member(TypedDict):
    user: Annotated[str, Field(examples=["4169"])]
    score: Annotated[float, Field(description="Comparable within one audience.", examples=[2.4])]


class Audience(TypedDict):
    movie: Annotated[str, Field(examples=["541"])]
    model: Annotated[ModelVersion, Field(examples=[EXAMPLE_VERSION])]
    items: Annotated[list[Member], Field(description="The best first, led by those who saved the movie.")]

"""The record of erasures."""

from typing import Annotated

from pydantic import BaseModel, Field, with_config
from typing_extensions import TypedDict

from app.schemas.values import example


class ErasuresQuery(BaseModel):
    after: float = Field(
        0, allow_inf_nan=False, description="Only later ones. Give the last `timestamp` that you have."
    )


@with_config(example(user="ada", timestamp=1714588200.25))
class ErasedUser(TypedDict):
    user: str
    timestamp: Annotated[float, Field(description="Unix seconds.")]


class Erasures(TypedDict):
    items: list[ErasedUser]

"""The options with which an editor shapes a list."""

from typing import Annotated

import orjson
from pydantic import BaseModel, BeforeValidator, Field
from pydantic_core import PydanticCustomError

from app.schemas.filters import Where
from app.schemas.values import body_config

MAX_BOOSTS = 10
MAX_CAPS = 5

_AS_JSON = "In a query, give it as JSON text."


def _from_text(given: object) -> object:
    try:
        return orjson.loads(given) if isinstance(given, str) else given
    except orjson.JSONDecodeError as error:
        raise PydanticCustomError("invalid", "Invalid JSON: {cause}", {"cause": str(error)}) from None


def _all_boosts(given: object) -> object:
    """A query may repeat the option, each time with one boost or an array of them."""
    parts = [_from_text(part) for part in given] if isinstance(given, list) else [_from_text(given)]
    return None if given is None else [one for part in parts for one in (part if isinstance(part, list) else [part])]


class BoostBody(BaseModel):
    model_config = body_config({"where": {"year": {"gte": 2000}}, "factor": 1.5})

    where: Where
    factor: float = Field(gt=0, le=1_000, description="Above 1 raises these movies, and below 1 lowers them.")


Boosts = Annotated[
    Annotated[list[BoostBody], Field(max_length=MAX_BOOSTS, fail_fast=True)] | None,
    BeforeValidator(_all_boosts),
    Field(description=f"Each multiplies the scores of the movies that meet its `where`. {_AS_JSON}"),
]
Caps = Annotated[
    Annotated[dict[str, Annotated[int, Field(ge=1, le=10)]], Field(max_length=MAX_CAPS)] | None,
    BeforeValidator(lambda given: _from_text(given[-1] if isinstance(given, list) and given else given)),
    Field(description=f'The most movies in any ten places that share a value: `{{"series": 2}}`. {_AS_JSON}'),
]

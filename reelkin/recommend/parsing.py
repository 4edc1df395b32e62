"""The list options that are written in JSON, as the API and the export take them: as values, or as text."""

from typing import Annotated, Any

import orjson
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, GetCoreSchemaHandler, GetPydanticSchema
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from reelkin.base.errors import InputError
from reelkin.catalog.filters import Condition, parse_where
from reelkin.recommend.options import Boost

MAX_BOOSTS = 10
MAX_CAPS = 5

_AS_JSON = "In a query, give it as JSON text."


def _from_text(given: object) -> object:
    try:
        return orjson.loads(given) if isinstance(given, str) else given
    except orjson.JSONDecodeError as error:
        raise PydanticCustomError("invalid", "Invalid JSON: {cause}", {"cause": str(error)}) from None


def _conditions(given: object) -> list[Condition] | None:
    """From an object, or from JSON text. A query may repeat it, and then all must hold."""
    if given is None:
        return None
    parts = given if isinstance(given, list) and given else [given]
    try:
        return parse_where(*map(_from_text, parts))
    except InputError as error:
        raise PydanticCustomError("invalid", "{cause}", {"cause": str(error)}) from None


def _where_schema(_source: Any, _handler: GetCoreSchemaHandler) -> CoreSchema:
    """One named schema, so that a generated client has one type for it."""
    given = core_schema.dict_schema(core_schema.str_schema(), ref="Where")
    return core_schema.no_info_plain_validator_function(_conditions, json_schema_input_schema=given)


Where = Annotated[
    list[Condition] | None,
    GetPydanticSchema(_where_schema),
    Field(
        description="Conditions on attributes, `genres` and `year`, which must all hold: "
        '`{"regions": "DE", "runtime": {"lte": 100}}`. The operators are `in`, `all`, `not`, `exists`, `lt`, `lte`, '
        "`gt` and `gte`, and `$or` takes an array of such objects. In a query, give it as JSON text."
    ),
]


def _all_boosts(given: object) -> object:
    """A query may repeat the option, each time with one boost or an array of them."""
    parts = [_from_text(part) for part in given] if isinstance(given, list) else [_from_text(given)]
    return None if given is None else [one for part in parts for one in (part if isinstance(part, list) else [part])]


class BoostBody(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", json_schema_extra={"examples": [{"where": {"year": {"gte": 2000}}, "factor": 1.5}]}
    )

    where: Where
    factor: float = Field(gt=0, le=1_000, description="Above 1 raises these movies, and below 1 lowers them.")

    def boost(self) -> Boost:
        return Boost(self.where or (), self.factor)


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

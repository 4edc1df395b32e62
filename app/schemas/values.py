"""The values that schemas are made of. pydantic-core checks them without calling back into Python, ISO dates aside.

Replies, and the entries of a long list, are TypedDicts: plain dicts at run time, several times faster than models.
"""

from datetime import UTC, datetime
from typing import Annotated, Any, cast

import numpy as np
import orjson
from fastapi import Path
from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    StringConstraints,
    WithJsonSchema,
)
from pydantic_core import CoreSchema, core_schema

from reelkin.base.ids import MAX_ID_LENGTH

# The rules of `clean_id`, in a form that needs no Python call: not empty, "." or "..", and no control character.
_ID_PATTERN = r"^(\.?[^.\x00-\x1f]|\.\.[^\x00-\x1f])[^\x00-\x1f]*$"
_ID_SCHEMA = {"type": "string", "maxLength": MAX_ID_LENGTH, "pattern": _ID_PATTERN}
_LAST_SECOND = 32_503_680_000  # the year 3000: a larger number is most likely milliseconds

MAX_ENTRIES = 20_000
EXAMPLE_VERSION = "20260501-183000-000"


def body_config(example: dict[str, Any]) -> ConfigDict:
    """A field that is not known is refused, since `stars` for `rating` would otherwise pass as a mere watch."""
    return ConfigDict(strict=True, extra="forbid", cache_strings="keys", json_schema_extra={"examples": [example]})


def example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


def short(value: float) -> float:
    """As a float32, which is written in its fewest digits: 3.7, not 3.700000047683716."""
    return cast(float, np.float32(value))


def to_json(reply: object) -> bytes:
    return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)


def explained(message: str) -> GetPydanticSchema:
    """Gives one plain message in place of the library's, which would quote a pattern or list alternatives."""

    def wrap(source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.custom_error_schema(handler(source), "invalid", custom_error_message=message)

    return GetPydanticSchema(wrap)


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _timestamp_schema(_source: Any, _handler: GetCoreSchemaHandler) -> CoreSchema:
    iso = core_schema.no_info_after_validator_function(_seconds, core_schema.datetime_schema(strict=False))
    number = core_schema.float_schema(strict=True, allow_inf_nan=False, ge=-_LAST_SECOND, le=_LAST_SECOND)
    # A few bare digits, such as "20240501", could be a date or seconds.
    text = core_schema.chain_schema([core_schema.str_schema(strict=True, pattern=r"^(\d{4}-|\d{9,10}$)"), iso, number])
    return core_schema.union_schema([number, text], mode="left_to_right")


Id = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=MAX_ID_LENGTH, pattern=_ID_PATTERN),
    Field(coerce_numbers_to_str=True, strict=False),
    explained(f"An id is text of 1 to {MAX_ID_LENGTH} characters, with no control character, and not '.' or '..'"),
    WithJsonSchema(_ID_SCHEMA),
]
PathId = Annotated[Id, Path()]
BodyId = Annotated[Id, WithJsonSchema(_ID_SCHEMA | {"type": ["string", "number"]})]
Stars = Annotated[
    float,
    Field(strict=True, allow_inf_nan=False, ge=-1e30, le=1e30),
    explained("A rating is a number within the model's scale"),
    WithJsonSchema({"type": "number", "description": "Within the model's scale. None means watched."}),
]
Timestamp = Annotated[
    float,
    GetPydanticSchema(_timestamp_schema),
    explained("A timestamp is Unix seconds (not milliseconds) or ISO 8601, such as 2024-05-01T18:30:00Z"),
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "number", "minimum": -_LAST_SECOND, "maximum": _LAST_SECOND},
                {"type": "string", "format": "date-time"},
            ],
            "description": "Unix seconds, or ISO 8601 (in UTC unless it has an offset). None means now.",
        }
    ),
]
ListLabel = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=800, pattern=r"^(rk1\.[A-Za-z0-9_-]+|[^\x00-\x1f]{1,128})$"),
    explained("A list is an id from a reply, or a label of 1 to 128 characters with no control character"),
    Field(description="The `list` of the list or row that it came from, or a label of your own."),
]
ListId = Annotated[str, Field(description="Send it back with impressions and plays.", examples=["rk1.CnNpbWlsYXI"])]
Year = Annotated[int, Field(ge=0, le=9999)]
Genre = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]

# For a list in a request: only its first bad entry is reported, so that a long one is quick to refuse.
FailFast = Field(fail_fast=True)
Entries = Field(max_length=MAX_ENTRIES, fail_fast=True)

# For a part of a reply that may hold NumPy's numbers or ready-made JSON, so that FastAPI writes it as `to_json` does.
Plain = BeforeValidator(lambda part: orjson.loads(to_json(part)))
Score = Annotated[float, Plain]
ModelVersion = Annotated[str, Field(description="The model version that answered.")]

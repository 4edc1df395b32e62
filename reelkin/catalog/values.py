"""The kinds of attribute, and the forms in which a value is stored and compared."""

import math
import re
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Literal, cast

import orjson

from reelkin.base.errors import FieldError
from reelkin.catalog.movie import PARENT, RELEASE_DATE, MoviePatch, Scalar, Value

AttributeKind = Literal["number", "boolean", "text", "list"]

NOUNS: dict[AttributeKind, str] = {"number": "numbers", "boolean": "true or false", "text": "text", "list": "text"}

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_EXACT = 2**53  # a float holds every whole number below this


def kind_of(value: object) -> AttributeKind:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, (int, float)):
        return "number"
    return "text" if isinstance(value, str) else "list"


def common_kind(kinds: Collection[AttributeKind]) -> AttributeKind:
    """The narrowest kind that holds values of all of these."""
    return "list" if "list" in kinds else next(iter(kinds)) if len(kinds) == 1 else "text"


def fits(given: AttributeKind, kind: AttributeKind) -> bool:
    """Text counts as a list of one, since a file can't tell the two apart."""
    return given == kind or {given, kind} == {"text", "list"}


def conformed(patch: MoviePatch, kinds: dict[str, AttributeKind], field: str) -> MoviePatch:
    """Refuses a value that doesn't fit its attribute. The first value of a new one sets its kind, in `kinds`."""
    attributes = dict(patch.get("attributes", {}))
    for name, value in attributes.items():
        if value in (None, "", []):
            continue
        if name == RELEASE_DATE and not (isinstance(value, str) and math.isfinite(magnitude(value))):
            raise FieldError(f"{field}.{name}", "it should be a date, such as 2024-05-01 or 2024-05-01T18:00:00Z")
        if name == PARENT and kind_of(value) == "number" and kinds.get(name) != "number":  # an id is text
            attributes[name] = value = labels_of(cast(float, value))[0]
        kind = kinds.setdefault(name, kind_of(value))
        if not fits(kind_of(value), kind):
            raise FieldError(f"{field}.{name}", f"this attribute holds {NOUNS[kind]}, and can take nothing else")
        if kind == "list" and isinstance(value, str):
            attributes[name] = [value]
    return patch | {"attributes": attributes} if attributes else patch


def labels_of(value: Value | None) -> tuple[str, ...]:
    """The distinct texts that stand for a value in a column. A number or a boolean is spelled as in JSON."""
    if isinstance(value, tuple):
        return tuple(dict.fromkeys(value))
    if isinstance(value, str):
        return (value,) if value else ()
    if isinstance(value, float):
        return (str(int(value)) if value.is_integer() and abs(value) < _EXACT else str(value),)
    return () if value is None else (str(value).lower(),)


def scalar_of(label: str, kind: AttributeKind) -> Scalar:
    return cast(Scalar, orjson.loads(label)) if kind in ("number", "boolean") else label


def magnitude(value: Value | None) -> float:
    """What `lt` and its like compare: a number, or an ISO 8601 date as Unix seconds. NaN for anything else."""
    if isinstance(value, str) and _ISO_DATE.match(value):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return math.nan
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return value if isinstance(value, (int, float)) and not isinstance(value, bool) else math.nan

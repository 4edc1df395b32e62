"""Live changes to movies, a field at a time, and how they stand to a catalog that a build read."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from reelkin.catalog.columns import Catalog
from reelkin.catalog.movie import MoviePatch, Value
from reelkin.catalog.values import AttributeKind, fits, kind_of, labels_of, magnitude

LISTED = "listed"  # a field of its own, which says that the movie was added to the catalog live

_ATTRIBUTE = "attributes."
_UNFIT = object()


class Field(NamedTuple):
    """One field or attribute of a movie, as it was set live."""

    position: int
    movie: str
    name: str
    value: Any


def fields_of(patch: MoviePatch) -> dict[str, object]:
    attributes = {_ATTRIBUTE + name: value for name, value in patch.get("attributes", {}).items()}
    return {name: value for name, value in patch.items() if name != "attributes"} | attributes


def patches_of(fields: Iterable[Field], catalog: Catalog) -> tuple[dict[str, MoviePatch], set[str]]:
    """A patch for each movie, and which of them were added live.

    The catalog decides an attribute's kind. A value that was sent as another is converted, or else set aside.
    """
    kinds = _kinds(catalog)
    patches: dict[str, Any] = {}
    added = set()
    for _, movie, name, value in fields:
        patch = patches.setdefault(movie, {})
        if name == LISTED:
            added.add(movie)
        elif not name.startswith(_ATTRIBUTE):
            patch[name] = value
        elif (value := _converted(value, kinds.get(name))) is not _UNFIT:
            patch.setdefault("attributes", {})[name.removeprefix(_ATTRIBUTE)] = value
    return patches, added


def agrees(catalog: Catalog, field: Field) -> bool:
    """Whether the catalog says the same, in any of the ways in which a file or a table can spell it."""
    row = catalog.ids.row(field.movie)
    if row is None or not catalog.listed[row]:
        return False
    name = field.name.removeprefix(_ATTRIBUTE)
    movie = catalog.movie(row, [name])
    match field.name:
        case "title":
            return " ".join((field.value or "").split()) in (movie.title or "", f"{movie.title} ({movie.year})")
        case "hidden":
            return bool(field.value == movie.hidden)
    value = _converted(field.value, _kinds(catalog).get(field.name))
    return field.name == LISTED or (value is not _UNFIT and _meaning(value) == _meaning(movie.value(name)))


def _kinds(catalog: Catalog) -> Mapping[str, AttributeKind]:
    return {_ATTRIBUTE + column.name: column.kind for column in catalog.attributes}


def _converted(value: Any, kind: AttributeKind | None) -> Any:
    if kind is None or value in (None, "", []) or fits(kind_of(value), kind):
        return value
    labels = _labels(value)
    if kind in ("text", "list"):
        return labels[0]
    with suppress(ValueError):
        if len(labels) == 1 and kind_of(parsed := orjson.loads(labels[0].lower())) == kind:
            return parsed
    return _UNFIT


def _meaning(value: Any) -> set[Value]:
    """What filters see of a value: its labels in any order and case, with a date as its moment."""
    labels = (part.strip() for label in _labels(value) for part in label.split("|"))
    return {label.casefold() if math.isnan(moment := magnitude(label)) else moment for label in labels}


def _labels(value: Any) -> tuple[str, ...]:
    return labels_of(tuple(value) if isinstance(value, list) else value)

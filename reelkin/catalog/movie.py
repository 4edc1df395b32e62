"""A movie's fields, and changes to them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

Scalar = float | bool | str
Value = Scalar | tuple[str, ...]


class Movie(NamedTuple):
    id: str
    title: str | None = None
    year: int | None = None
    genres: tuple[str, ...] = ()
    hidden: bool = False
    attributes: Mapping[str, Value] = {}

    def value(self, name: str) -> Value | None:
        """Of anything that a filter can name: the genres, the year or an attribute."""
        return getattr(self, name) if name in FILTERED_FIELDS else self.attributes.get(name)


FILTERED_FIELDS = ("genres", "year")
RESERVED_NAMES = frozenset({"movie", "title", *FILTERED_FIELDS})  # no attribute has one of these

# Attributes that have a meaning of their own.
RELEASE_DATE = "release_date"
PARENT, SEASON, EPISODE = SHOW_ATTRIBUTES = "parent", "season", "episode"
STRUCTURAL = frozenset({RELEASE_DATE, *SHOW_ATTRIBUTES})  # these say nothing of what a movie is like
ORIGINAL_TITLE = re.compile(r"(original|alternate|alternative|other)[ _-]?(title|name)s?|akas?", re.IGNORECASE)
IMDB_ID = re.compile(r"imdb[ _-]?(id|const)?|tconst", re.IGNORECASE)


class MoviePatch(TypedDict, total=False):
    """The fields that were set live, as JSON holds them. The others follow the catalog that the build read."""

    title: str | None
    year: int | None
    genres: Sequence[str]
    hidden: bool
    attributes: Mapping[str, Scalar | Sequence[str] | None]  # None removes one


def combined(earlier: MoviePatch, later: MoviePatch) -> MoviePatch:
    """One patch that does what these two do in turn."""
    both = earlier | later
    if "attributes" in earlier and "attributes" in later:
        both["attributes"] = {**earlier["attributes"], **later["attributes"]}
    return both


def patched(movie: Movie, patch: MoviePatch) -> Movie:
    """Empty text and an empty list are no value, so they remove an attribute as None does."""
    fields = _frozen(patch)
    if "attributes" in patch:
        attributes = {**movie.attributes, **_frozen(patch["attributes"])}
        fields["attributes"] = {name: value for name, value in attributes.items() if value not in (None, "", ())}
    return movie._replace(**fields)


def _frozen(values: Mapping[str, object]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}

"""The options that say where the data is and how to read it. The build, the demo and the evaluation share them."""

import math
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from offline.commands.console import COMMA_SEPARATED, options_under
from offline.reading.names import IGNORED, RATING_NAMES
from reelkin.base.errors import InputError
from reelkin.base.settings import describe_url, parse_url
from reelkin.catalog.movie import RESERVED_NAMES

Order = tuple[str, ...]
Release = Literal["ml-latest-small", "ml-100k", "ml-1m", "ml-10m", "ml-32m"]

_option = options_under("Data")


def _order(required: set[str], allowed: Collection[str], given: Order | None) -> Order | None:
    order = tuple(name.lower() or IGNORED for name in given or ())
    names = [name for name in order if name != IGNORED]
    if order and (len(set(names)) < len(names) or not required <= set(names) <= set(allowed or names)):
        only = f", may add {', '.join(name for name in allowed if name not in required)} and -" if allowed else ""
        raise ValueError(f"{','.join(order)!r} must list {' and '.join(sorted(required))}{only}, and none twice")
    return order or None


def _attribute_names(given: Order | None) -> Order | None:
    if fields := RESERVED_NAMES.intersection(given or ()):
        raise ValueError(f"{min(fields)} is a field of every movie, and only an attribute can be named")
    return tuple(sorted(set(filter(None, given or ())))) or None


_RATINGS = _option("PATH|URL", "A file, folder, zip or database. By default, the sample.", envvar="REELKIN_RATINGS")
_MOVIES = _option("PATH|URL", "The catalog. By default it is looked for with the ratings.", envvar="REELKIN_MOVIES")
_COLUMNS = _option("ORDER", "The columns by position, such as -,user,movie,rating, where - skips one.")
_CATALOG_COLUMNS = _option("ORDER", "The same for the catalog: movie, title, year, genres, hidden and attributes.")
_FILTER_ONLY = _option("NAME", "An attribute not to learn from or search.")
_Order = Annotated[Order | None, COMMA_SEPARATED]
_Header = Annotated[str | None, _option("NAME", "That column's header, or - to read none.")]


@dataclass(frozen=True)
class DataOptions:
    """With neither `ratings` nor `dataset`, the data is the built-in sample. A URL may hold a password."""

    ratings: Annotated[str | None, _RATINGS] = field(default=None, repr=False)
    ratings_query: Annotated[str | None, _option("SQL", "Selects the ratings.", envvar="REELKIN_RATINGS_QUERY")] = None
    dataset: Annotated[Release | None, _option(None, "A MovieLens release, downloaded from GroupLens once.")] = None
    movies: Annotated[str | None, _MOVIES] = field(default=None, repr=False)
    movies_query: Annotated[str | None, _option("SQL", "Selects the catalog.", envvar="REELKIN_MOVIES_QUERY")] = None
    uncatalogued: Annotated[Literal["hide", "show"] | None, _option(None, "Rated movies not in the catalog.")] = None
    scale: Annotated[tuple[float, float] | None, _option("LOW HIGH", "By default, the customary one that fits.")] = None
    unrated: Annotated[float | None, _option("VALUE", "The rating that means watched, but not rated.")] = None
    columns: Annotated[_Order, AfterValidator(partial(_order, {"user", "movie"}, RATING_NAMES)), _COLUMNS] = None
    user_column: _Header = None
    movie_column: _Header = None
    rating_column: _Header = None
    timestamp_column: _Header = None
    event_column: _Header = None
    progress_column: _Header = None
    liked_column: _Header = None
    catalog_columns: Annotated[_Order, AfterValidator(partial(_order, {"movie"}, ())), _CATALOG_COLUMNS] = None
    filter_only: Annotated[_Order, AfterValidator(_attribute_names), _FILTER_ONLY] = None
    date_order: Annotated[Literal["dmy", "mdy"] | None, _option(None, "What leads in 01/02/2024: day or month.")] = None
    encoding: Annotated[str | None, _option("NAME", "Of text, such as cp1251.")] = None
    skip_bad_rows: Annotated[bool, _option(None, "Leave out and count bad rows.", "--skip-bad-rows")] = False

    def __post_init__(self) -> None:
        if self.dataset and self.ratings not in (None, os.environ.get("REELKIN_RATINGS")):
            raise InputError("give either --dataset or --ratings")
        if self.is_sample and (self.movies or self.movies_query or self.ratings_query):
            raise InputError("a query or --movies needs --ratings: the built-in sample is whole as it is")
        for name in ("ratings", "movies"):
            if (location := getattr(self, name)) == "":  # an unset shell variable would mean the current folder
                raise InputError(f"the path given to --{name} is empty")
            if "://" in str(location) and not getattr(self, f"{name}_query"):
                raise InputError(f"a URL in --{name} is taken for a database, and needs --{name}-query")
        if self.scale and not -math.inf < self.scale[0] < self.scale[1] < math.inf:
            raise InputError("--scale takes the lowest rating and then the highest, such as --scale 1 5")

    @property
    def is_sample(self) -> bool:
        return not (self.ratings or self.dataset)

    @property
    def column_names(self) -> dict[str, str]:
        """The header names that were given, by role."""
        return {role: name for role in RATING_NAMES if (name := getattr(self, f"{role}_column"))}

    def as_arguments(self) -> list[str | Path]:
        """The options that were given, as words of a command. A URL is left without its password."""
        words: list[str | Path] = []
        for name, value in (given for given in vars(self).items() if given[1] is not None and given[1] is not False):
            words.append(f"--{name.replace('_', '-')}")
            if name in ("ratings", "movies"):
                words.append(describe_url(parse_url(value)) if "://" in value else Path(value).expanduser())
            elif value is not True:
                words += map(
                    str, value if name == "scale" else [",".join(value) if isinstance(value, tuple) else value]
                )
        return words

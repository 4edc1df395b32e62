"""The options that say where the data is and how to read it. The build, the demo and the evaluation share them."""

import io
import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator
from typer import Option

from offline.commands.console import COMMA_SEPARATED
from offline.reading.names import IGNORED, RATING_NAMES
from reelkin.base.errors import InputError
from reelkin.base.settings import describe_url, parse_url

Order = tuple[str, ...]
Release = Literal["ml-latest-small", "ml-100k", "ml-1m", "ml-10m", "ml-32m"]


def _option(metavar: str | None, about: str, *names: str, envvar: str | None = None) -> Any:
    return Option(*names, metavar=metavar, help=about, envvar=envvar, rich_help_panel="Data")


def _check_order(order: Order | None, required: set[str]) -> Order | None:
    if not order:
        return None
    names = [name.lower() for name in order if name not in ("", IGNORED)]
    if len(set(names)) < len(names) or not required <= set(names):
        raise ValueError(f"{','.join(order)!r} must list {' and '.join(sorted(required))}, and no column twice")
    return tuple(name.lower() or IGNORED for name in order)


def _rating_order(order: Order | None) -> Order | None:
    if not {name.lower() for name in order or ()} <= {*RATING_NAMES, IGNORED, ""}:
        raise ValueError(f"{','.join(order or ())!r} can list only {', '.join(RATING_NAMES)} and {IGNORED}")
    return _check_order(order, {"user", "movie"})


def _encoding(name: str | None) -> str | None:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding, such as utf-8 or cp1251") from None
    return name


_Header = Annotated[str | None, _option("NAME", f"That column's header, or {IGNORED} to read none.")]


@dataclass(frozen=True)
class DataOptions:
    """With neither `ratings` nor `dataset`, the data is the built-in sample. A URL may hold a password."""

    ratings: Annotated[
        str | None,
        _option("PATH|URL", "A file, folder, zip or database. By default, the sample.", envvar="REELKIN_RATINGS"),
    ] = field(default=None, repr=False)
    ratings_query: Annotated[
        str | None, _option("SQL", "Selects the ratings from the database.", envvar="REELKIN_RATINGS_QUERY")
    ] = None
    dataset: Annotated[Release | None, _option(None, "A MovieLens release, downloaded from GroupLens once.")] = None
    movies: Annotated[
        str | None,
        _option("PATH|URL", "The catalog. By default it is looked for with the ratings.", envvar="REELKIN_MOVIES"),
    ] = field(default=None, repr=False)
    movies_query: Annotated[
        str | None, _option("SQL", "Selects the catalog from the database.", envvar="REELKIN_MOVIES_QUERY")
    ] = None
    uncatalogued: Annotated[
        Literal["hide", "show"] | None, _option(None, "Whether lists may hold rated movies that the catalog lacks.")
    ] = None
    scale: Annotated[
        tuple[float, float] | None, _option("LOW HIGH", "By default, the customary scale that holds the ratings.")
    ] = None
    unrated: Annotated[float | None, _option("VALUE", "The rating that means watched, but not rated.")] = None
    columns: Annotated[
        Order | None,
        COMMA_SEPARATED,
        AfterValidator(_rating_order),
        _option("ORDER", f"The columns by position, such as {IGNORED},user,movie,rating. {IGNORED} skips one."),
    ] = None
    user_column: _Header = None
    movie_column: _Header = None
    rating_column: _Header = None
    timestamp_column: _Header = None
    event_column: _Header = None
    progress_column: _Header = None
    catalog_columns: Annotated[
        Order | None,
        COMMA_SEPARATED,
        AfterValidator(lambda order: _check_order(order, {"movie"})),
        _option("ORDER", "The same for the catalog: movie, title, year, genres, and any other name as an attribute."),
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, _option(None, "Whether 01/02/2024 has the day or the month first.")
    ] = None
    encoding: Annotated[
        str | None, AfterValidator(_encoding), _option("NAME", "By default UTF-8, UTF-16 or Windows-1252, as found.")
    ] = None
    skip_bad_rows: Annotated[
        bool, _option(None, "Leave out and count the rows that can't be read.", "--skip-bad-rows")
    ] = False

    def __post_init__(self) -> None:
        if "" in (self.ratings, self.movies):  # an unset shell variable would otherwise mean the current folder
            raise InputError(f"the path given to --{'ratings' if self.ratings == '' else 'movies'} is empty")
        if self.dataset and self.ratings not in (None, os.environ.get("REELKIN_RATINGS")):
            raise InputError("give either --dataset or --ratings")
        sources = {
            "ratings": (not self.dataset and self.ratings, self.ratings_query),
            "movies": (self.movies, self.movies_query),
        }
        for name, (location, query) in sources.items():
            if "://" in str(location) and not query:
                raise InputError(f"a URL in --{name} is taken for a database, and needs --{name}-query")
        if self.is_sample and (self.movies or self.movies_query or self.ratings_query):
            given = "--movies" if self.movies else "a query"
            raise InputError(f"{given} needs --ratings: the built-in sample has ratings and titles of its own")
        if self.scale and not -math.inf < self.scale[0] < self.scale[1] < math.inf:
            raise InputError("--scale takes the lowest rating and then the highest, such as --scale 1 5")

    @classmethod
    def from_arguments(cls, arguments: Any) -> "DataOptions":
        return cls(arguments.ratings, dataset=arguments.dataset, movies=arguments.movies)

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
        for name, value in vars(self).items():
            values = (
                list(map(str, value))
                if name == "scale" and value
                else [",".join(value)]
                if isinstance(value, tuple)
                else [value]
            )
            if name in ("ratings", "movies") and value:
                values = [describe_url(parse_url(value)) if "://" in value else Path(value).expanduser()]
            if value is not None and value is not False:
                words += [
                    f"--{name.replace('_', '-')}",
                    *(v if isinstance(v, Path) else str(v) for v in values if v is not True),
                ]
        return words


def add_data_options(parser: Any) -> None:
    for name in ("--ratings", "--dataset", "--movies"):
        parser.add_argument(name)

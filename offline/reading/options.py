"""The options that say where the data is and how to read it. The build and the evaluation share them."""

import argparse
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from offline.reading.download import DATASETS
from offline.reading.headers import CATALOG_NAMES, IGNORED, RATING_NAMES
from offline.reading.times import DATE_ORDERS


@dataclass(frozen=True)
class DataOptions:
    """With neither `ratings` nor `dataset`, the data is the built-in sample."""

    ratings: Path | None = None
    dataset: str | None = None
    movies: Path | None = None
    columns: tuple[str, ...] | None = None
    user_column: str | None = None
    movie_column: str | None = None
    rating_column: str | None = None
    timestamp_column: str | None = None
    catalog_columns: tuple[str, ...] | None = None
    date_order: str | None = None
    encoding: str | None = None
    skip_bad_rows: bool = False

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> Self:
        return cls(**{field.name: getattr(arguments, field.name) for field in fields(cls)})

    @property
    def is_sample(self) -> bool:
        return not (self.ratings or self.dataset)

    @property
    def column_names(self) -> dict[str, str]:
        """The header names that were given, by role."""
        return {role: name for role in RATING_NAMES if (name := getattr(self, f"{role}_column"))}


def add_data_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("data", "With neither --ratings nor --dataset, the built-in sample is used.")
    source = group.add_mutually_exclusive_group()
    source.add_argument("--ratings", type=_path, metavar="PATH", help="a file, a folder or a zip")
    source.add_argument("--dataset", choices=DATASETS, help="a MovieLens release, downloaded from GroupLens once")
    add = group.add_argument
    add(
        "--movies", type=_path, metavar="PATH", help="titles, years and genres (default: looked for beside the ratings)"
    )
    add(
        "--columns",
        type=_order_of(RATING_NAMES),
        metavar="ORDER",
        help=f"the order in a file with no header; {IGNORED} skips a column (default: {','.join(RATING_NAMES)})",
    )
    for role in RATING_NAMES:
        add(f"--{role}-column", metavar="NAME", help=f"the header of the {role} column, if it is not found")
    add(
        "--catalog-columns",
        type=_order_of(CATALOG_NAMES),
        metavar="ORDER",
        help=f"the order in a catalog whose columns are not found, such as {','.join(CATALOG_NAMES)}",
    )
    add("--date-order", choices=DATE_ORDERS, help="whether 01/02/2024 has the day or the month first")
    add("--encoding", type=_encoding, help="of text files (default: UTF-8, UTF-16 or Windows-1252, as found)")
    add("--skip-bad-rows", action="store_true", help="leave out and count the rows that can't be read")


def _path(text: str) -> Path:
    if not text:  # an unset shell variable would otherwise mean the current folder
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser()


def _order_of(known: Iterable[str]) -> Callable[[str], tuple[str, ...]]:
    first, second, *others = known

    def order(text: str) -> tuple[str, ...]:
        listed = tuple(role.strip().lower() or IGNORED for role in text.split(","))
        roles = [role for role in listed if role != IGNORED]
        if len(set(roles)) < len(roles) or not {first, second} <= set(roles) <= {first, second, *others}:
            raise argparse.ArgumentTypeError(
                f"{text!r} must list {first} and {second} once each, and may add {', '.join(others)} and {IGNORED}"
            )
        return listed

    return order


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is not a text encoding, such as utf-8 or cp1251") from None
    return name

"""The options that say where the data is and how to read it. The build and the evaluation share them."""

import argparse
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

DATASETS = ("ml-latest-small", "ml-100k", "ml-1m", "ml-10m", "ml-32m")


@dataclass(frozen=True)
class DataOptions:
    """With neither `ratings` nor `dataset`, the data is the built-in sample."""

    ratings: Path | None = None
    dataset: str | None = None
    movies: Path | None = None

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> Self:
        return cls(**{field.name: getattr(arguments, field.name) for field in fields(cls)})


def add_data_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("data", "With neither --ratings nor --dataset, the built-in sample is used.")
    source = group.add_mutually_exclusive_group()
    source.add_argument("--ratings", type=Path, metavar="PATH", help="a file, a folder or a zip")
    source.add_argument("--dataset", choices=DATASETS, help="a MovieLens release, downloaded from GroupLens once")
    group.add_argument("--movies", type=Path, metavar="PATH", help="titles; by default looked for beside the ratings")

"""Ratings and catalogs, as people have them, to a Dataset."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from offline.assembly import assemble
from offline.reading.options import DataOptions
from offline.sample import simulate
from reelkin.catalog import Catalog
from reelkin.dataset import Dataset


@dataclass(frozen=True)
class Reading:
    data: Dataset
    source: str  # a name for people, without the folders above it
    simulated: bool
    summary: list[tuple[str, str]]  # what was understood, as labels and values


def read_data(options: DataOptions) -> Reading:
    if options.ratings is None:
        data, _ = assemble(*simulate())
        return Reading(data, "built-in sample", True, [("Ratings", f"{len(data.ratings):,}")])
    schema = {"user": pl.String, "movie": pl.String, "rating": pl.Float32, "timestamp": pl.Float64}
    text = pl.read_csv(options.ratings, infer_schema=False)
    table = pl.DataFrame(dict(zip(schema, text.get_columns(), strict=False)))
    table = table.with_columns(pl.lit(None).alias(name) for name in schema if name not in table).cast(pl.Schema(schema))
    data, _ = assemble(table, Catalog.of([]))
    return Reading(data, options.ratings.name, False, [("Ratings", f"{len(data.ratings):,}")])


def input_files(options: DataOptions) -> list[Path]:
    """Every file that the reading depends on."""
    return [path for path in (options.ratings, options.movies) if path]

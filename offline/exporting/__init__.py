"""Writes every user's list, as the server would give it now, to one file."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from offline.exporting.spreadsheets import as_text

SUFFIXES = ".parquet", ".csv"


def write_tables(tables: Iterable[pl.DataFrame], path: Path, *, raw: bool) -> None:
    """As Parquet or CSV, with one table in memory at a time. The file appears only when it is whole."""
    is_csv = path.suffix.lower() == ".csv"
    with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as folder:
        parts: list[Path] = []
        for table in tables:
            parts.append(Path(folder, f"{len(parts)}.parquet"))
            (_for_csv(table, raw=raw) if is_csv else table).write_parquet(parts[-1], compression="lz4")
        rows, whole = pl.scan_parquet(parts, glob=False), Path(folder, "whole")
        if is_csv:
            rows.sink_csv(whole, include_bom=not raw)  # without the mark, Excel garbles accents
        else:
            rows.sink_parquet(whole)
        whole.replace(path)


def _for_csv(table: pl.DataFrame, *, raw: bool) -> pl.DataFrame:
    flat = table.with_columns(pl.col(pl.List(pl.String)).list.join("|"))
    if raw:
        return flat
    columns = (as_text(column) if column.dtype == pl.String else column for column in flat)
    return pl.DataFrame(dict(zip(as_text(pl.Series(flat.columns)), columns, strict=True)))

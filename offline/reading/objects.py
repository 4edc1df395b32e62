"""JSON objects as rows: one on each line, or a list of them in one document."""

import re
from itertools import chain
from typing import Any

import orjson
import polars as pl

from offline.reading.sources import Block
from offline.reading.table import MAX_COLUMNS, Table, numbered
from reelkin.base.errors import InputError

LINES_START = re.compile(rb'(?!\s*\[)\s*+(.*\n){0,2}? *\{ *".*\} *\n\s*\S')  # a stray first line is then named as such
DOCUMENT_START = re.compile(rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\[')
_TYPED = re.compile(rb'\{\s*"\$\w+"\s*:\s*("[^"]*"|[-\d.]+)\s*\}')  # MongoDB's {"$date": {"$numberLong": "5"}}


def lines_table(name: str, block: Block, row_estimate: int) -> Table:
    """Keys may come and go, so each block is a table of its own."""
    rows: list[Any] = [_parsed(line) if line.strip() else {} for line in block.data.split(b"\n")]
    return _table(name, rows, block.first_line, "line", row_estimate)


def document_table(name: str, data: bytes) -> Table:
    """The document is the list, or holds it under some key, or is the only line of JSON Lines."""
    if isinstance(document := _parsed(data), orjson.JSONDecodeError):
        raise InputError(f"{name}, line {document.lineno}: it is not JSON ({document.msg})")
    parts = document.values() if isinstance(document, dict) else [document]
    lists = [part for part in parts if isinstance(part, list) and any(isinstance(row, dict) for row in part)]
    if not lists and all(isinstance(part, list | dict) for part in parts):
        raise InputError(f"{name} holds no list of JSON objects: save one object for each row (in pandas, as records)")
    return _table(name, max(lists, key=len, default=[document]), 1, "object")


def _parsed(data: bytes) -> Any:
    try:
        return orjson.loads(_TYPED.sub(rb"\1", _TYPED.sub(rb"\1", data)) if b'"$' in data else data)
    except orjson.JSONDecodeError as error:
        return error


def _table(name: str, rows: list[Any], first_line: int, unit: str, row_estimate: int = 0) -> Table:
    faults = pl.Series([None if isinstance(row, dict) else "it is not a JSON object" for row in rows], dtype=pl.String)
    rows = [row if isinstance(row, dict) else {} for row in rows]
    if not 0 < len(keys := list(dict.fromkeys(chain.from_iterable(rows)))) <= MAX_COLUMNS:
        raise InputError(f"{name} has JSON objects with {len(keys):,} keys, where 1 to {MAX_COLUMNS:,} are expected")
    cells = pl.DataFrame({key: _series([row.get(key) for row in rows]) for key in keys})
    return Table(name, iter([numbered(cells, first_line).with_columns(fault=faults)]), keys, row_estimate, unit)


def _series(values: list[Any]) -> pl.Series:
    """Values that are nested, or of several types, become text."""
    if len(types := {*map(type, values)} - {type(None)}) > 1 or types & {dict, list}:
        texts = [value if isinstance(value, str | None) else orjson.dumps(value).decode() for value in values]
        return pl.Series(texts, dtype=pl.String).str.replace(r"^(\d+)\.0$", "$1")
    return pl.Series(values, strict=False)

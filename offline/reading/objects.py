"""JSON objects as rows: one on each line, or a list of them in one document."""

from itertools import chain
from typing import Any

import orjson
import polars as pl

from offline.reading.table import MAX_COLUMNS, Table, numbered
from offline.reading.text import Block
from reelkin.base.errors import InputError

_MOST_INNER_KEYS = 20


def lines_table(name: str, block: Block, row_estimate: int) -> Table:
    """Keys may come and go, so each block is a table of its own."""
    rows: list[Any] = []
    for text in block.lines():
        try:
            rows.append(orjson.loads(text) if text.strip() else {})
        except orjson.JSONDecodeError as error:
            rows.append(error)
    return _table(name, rows, block.first_line, row_estimate, "line")


def document_table(name: str, text: str) -> Table:
    """The document is the list, or holds it under some key."""
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: {_fault(error)}") from None
    parts = document.values() if isinstance(document, dict) else [document]
    lists = [part for part in parts if isinstance(part, list) and any(isinstance(row, dict) for row in part)]
    if not lists and all(isinstance(part, list | dict) for part in parts):
        raise InputError(f"{name} holds no list of JSON objects: save one object for each row (in pandas, as records)")
    rows = max(lists, key=len, default=[document])
    return _table(name, rows, 1, len(rows), "object")


def _table(name: str, rows: list[Any], first_line: int, row_estimate: int, unit: str) -> Table:
    faults = pl.Series([None if isinstance(row, dict) else _fault(row) for row in rows], dtype=pl.String)
    columns = _columns([row if isinstance(row, dict) else {} for row in rows], MAX_COLUMNS)
    if not columns:
        cause = faults.drop_nulls().first() or f"it has no keys, or more than {MAX_COLUMNS:,}"
        raise InputError(f"{name}, {unit} {first_line}: {cause}")
    cells = {}
    for key, values in columns.items():
        values = list(map(_unwrapped, values)) if dict in set(map(type, values)) else values
        inner = _columns(values, _MOST_INNER_KEYS) if {*map(type, values)} - {type(None)} == {dict} else {}
        cells |= {f"{key}.{part}": _series(inner[part]) for part in inner} or {key: _series(values)}
    batch = numbered(pl.DataFrame(cells), first_line).with_columns(fault=faults)
    return Table(name, iter([batch]), list(cells), row_estimate, unit)


def _columns(rows: list[dict[str, Any] | None], limit: int) -> dict[str, list[Any]]:
    keys = dict.fromkeys(chain.from_iterable(filter(None, rows)))
    return {key: [row.get(key) if row else None for row in rows] for key in keys} if len(keys) <= limit else {}


def _unwrapped(value: Any) -> Any:
    """MongoDB writes a typed value as {"$oid": ...} or {"$date": {"$numberLong": ...}}."""
    while isinstance(value, dict) and len(value) == 1 and next(iter(value)).startswith("$"):
        (value,) = value.values()
    return value


def _series(values: list[Any]) -> pl.Series:
    if len(kinds := {*map(type, values)} - {type(None)}) > 1 or kinds & {dict, list}:
        values = [value if value is None or isinstance(value, str) else _text(value) for value in values]
    return pl.Series(values, strict=False)


def _text(value: object) -> str:
    return orjson.dumps(value).decode().removesuffix(".0")


def _fault(row: object) -> str:
    if isinstance(row, orjson.JSONDecodeError):
        return f"it is not JSON ({row.msg}, at character {row.colno})"
    return "it is not a JSON object"

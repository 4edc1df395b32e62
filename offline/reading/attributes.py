"""A catalog's further columns, from text to numbers, booleans, texts or lists, as their values show."""

import ast
import csv
import re
import unicodedata
from contextlib import suppress
from typing import Any

import orjson
import polars as pl

from offline.reading.values import BOOLEANS, where
from reelkin.catalog.movie import Value

_NO_TEXT = ["", r"\N", "NULL", "null", "N/A", "n/a", "NaN", "nan"]  # not NA, which is Namibia or North America
_NO_NUMBER = ["NA", "None", "none", "-", "?", "#N/A"]
_SPELLED_NUMBER = r"^(0\d|\d{16})"  # an id, which would lose its zeros or its last digits
_CODE = r"^[A-Z][A-Z\d-]{0,4}\+?$"  # among the certificates 12, 15 and 18, PG is no mistake
_LONGEST_ITEM = 60  # on average; beyond that the cells are prose, in which a bar is just a bar
_POSTGRESQL_ARRAY = re.compile(r'\{(?!\s*["\'][^"\']*["\']\s*:)(.*)\}', re.DOTALL)


def parse_attribute(name: str, cells: pl.Series) -> tuple[list[Value | None], int]:
    """The value of each cell, and how many cells were dropped for not being of their column's kind."""
    texts = cells.str.strip_chars().str.normalize("NFC").replace(_NO_TEXT, None)
    filled = texts.replace(_NO_NUMBER, None)
    flags = filled.str.to_lowercase().replace_strict(BOOLEANS, default=None, return_dtype=pl.Boolean)
    numbers = filled.str.replace(r"^(-?\d+),(\d\d?)$", "$1.$2").cast(pl.Float64, strict=False)
    is_id = "imdb" in name.lower() and name.lower().endswith("id")
    for values in (flags, where(numbers, numbers.is_finite())):
        others = filled.filter(values.is_null()).drop_nulls()
        few = len(others) <= max(1, values.count() // 20) and len(others) < values.count()
        if few and not (is_id or others.str.contains(_CODE).any() or filled.str.contains(_SPELLED_NUMBER).any()):
            return values.to_list(), len(others)

    arrays = {text: items for text in texts.filter(texts.str.contains(r"^[\[{]")) if (items := array(text)) is not None}
    bars = texts.str.count_matches("|", literal=True).sum()
    if arrays or (bars and texts.str.len_chars().sum() < _LONGEST_ITEM * (bars + texts.count())):
        return [text and _distinct(arrays[text] if text in arrays else text.split("|")) for text in texts], 0
    return texts.to_list(), 0


def array(text: str) -> list[str] | None:
    """The items of a JSON, Python or PostgreSQL array, where an object stands for its name. None for other text."""
    if found := _POSTGRESQL_ARRAY.fullmatch(text):
        items = next(csv.reader([found[1].replace("\n", " ")], escapechar="\\", skipinitialspace=True))
        return [item for item in items if item != "NULL"]
    if text.startswith("[") and text.endswith("]"):
        for parse in (orjson.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return [_name(item) for item in parse(text) if item is not None]
    return None


def _name(item: Any) -> str:
    return unicodedata.normalize("NFC", str(item.get("name", item) if isinstance(item, dict) else item))


def _distinct(items: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, items))))

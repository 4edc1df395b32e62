"""A catalog's text to movies. A further column is of numbers, booleans, texts or lists, as its values show."""

import ast
import csv
import re
from contextlib import suppress
from typing import Any

import orjson
import polars as pl

from offline.reading.values import BOOLEANS, NULL_WORDS, is_empty, parse_numbers, where
from reelkin.catalog.movie import PARENT, RESERVED_NAMES, Movie

ATTRIBUTE = "."  # leads the name of an attribute's column, which so can be any

_YEAR = r"(1[89]\d\d|2[01]\d\d)"
_TITLE_AND_YEAR = re.compile(rf"(.*\S)\s*\({_YEAR}\)", re.DOTALL)
_NO_GENRE = {*NULL_WORDS, "(no genres listed)", "unknown"}
_NO_TEXT = ["", r"\N", "NULL", "null", "N/A", "n/a", "NaN", "nan"]  # not NA, which is Namibia or North America
_NO_NUMBER = ["NA", "None", "none", "-", "?", "#N/A"]
_SPELLED_NUMBER = r"^(0\d|\d{16})"  # an id, which would lose its zeros or its last digits
_CODE = r"^[A-Z][A-Z\d-]{0,4}\+?$"  # among the certificates 12, 15 and 18, PG is no mistake
_ENDLESS = {"infinity": "9999-12-31", "-infinity": "0001-01-01"}  # PostgreSQL's dates
_LONGEST_ITEM = 60  # on average; beyond that the cells are prose, in which a bar is just a bar
_POSTGRESQL_ARRAY = re.compile(r'\{(?!\s*["\'][^"\']*["\']\s*:)(.{0,100000})\}', re.DOTALL)


def movies_of(cells: pl.DataFrame, *, from_database: bool = False) -> tuple[list[Movie], dict[str, int]]:
    """From `movie`, `hidden` and any other columns of text. Also, by column, how many cells could not be read."""
    hidden = cells["hidden"].fill_null(False).to_list() if "hidden" in cells else [False] * len(cells)
    cells = cells.with_columns(pl.lit(None, pl.String).alias(role) for role in RESERVED_NAMES - {*cells.columns})
    cells = cells.with_columns(pl.col(pl.String).exclude("movie").str.strip_chars().str.normalize("NFC"))
    years = cells["year"].str.extract(rf"(?:^|\D){_YEAR}(?:$|\D)").cast(pl.Int32)
    values, dropped = {}, {"year": int((years.is_null() & ~is_empty(cells["year"].replace("0", None))).sum())}
    for name in (name.removeprefix(ATTRIBUTE) for name in cells.columns if name.startswith(ATTRIBUTE)):
        values[name], dropped[name] = _attribute(name, cells[ATTRIBUTE + name].replace(_NO_TEXT, None), from_database)
    genres = {text: _genres(text or "") for text in cells["genres"].unique()}
    movies, fields = [], cells.select("movie", pl.col("title").replace(["", r"\N"], None), years, "genres")
    for row, (movie_id, title, year, listed) in enumerate(fields.iter_rows()):
        if (found := _TITLE_AND_YEAR.fullmatch(title or "")) and year in (None, int(found[2])):
            title, year = found[1], int(found[2])
        attributes = {name: column[row] for name, column in values.items() if column[row] not in (None, ())}
        movies.append(Movie(movie_id, title, year, genres[listed], hidden[row], attributes))
    return movies, {name: count for name, count in dropped.items() if count}


def _genres(text: str) -> tuple[str, ...]:
    names = _distinct([name.strip("[]{}\"' ") for name in _array(text) or re.split(r"[|,;]", text)])
    return tuple(name for name in names if name not in _NO_GENRE)


def _attribute(name: str, texts: pl.Series, from_database: bool) -> tuple[list[Any], int]:
    """The value of each cell, and how many cells were dropped for not being of their column's kind.

    A database writes no comma in a number, so there `5,4` is a list.
    """
    if texts.str.contains(rf"^(\d{{4}}-\d\d-\d\d.*|{'|'.join(_ENDLESS)})$").all():
        texts = texts.replace(_ENDLESS)
    is_joined = _is_joined_by_commas(texts)
    filled = texts.replace(_NO_NUMBER, None)
    flags = filled.str.to_lowercase().replace_strict(BOOLEANS, default=None, return_dtype=pl.Boolean)
    marks = filled.str.extract(r"^\d{1,3}([,.\s])\d{3}[,.\s]\d{3}").drop_nulls().unique().to_list()  # of thousands
    numbers = parse_numbers(filled.str.replace_many(marks, [""]) if marks else filled, decimal_comma=False)
    is_id = name == PARENT or ("imdb" in name.lower() and name.lower().endswith("id"))
    for values in () if is_joined and from_database else (flags, where(numbers, numbers.is_finite())):
        others = filled.filter(values.is_null()).drop_nulls()
        few = len(others) <= max(1, values.count() // 20) and values.drop_nulls().n_unique() > len(others[:1])
        if few and not (is_id or others.str.contains(_CODE).any() or filled.str.contains(_SPELLED_NUMBER).any()):
            return values.to_list(), len(others)

    arrays = {text: items for text in texts.drop_nulls().unique() if (items := _array(text)) is not None}
    bars = texts.str.count_matches("|", literal=True).sum()
    if arrays or (bars and texts.str.len_chars().sum() < _LONGEST_ITEM * (bars + texts.count())):
        return [text and _distinct(arrays[text] if text in arrays else text.split("|")) for text in texts], 0
    return [text and _distinct(text.split(",")) for text in texts] if is_joined else texts.to_list(), 0


def _is_joined_by_commas(texts: pl.Series) -> bool:
    """As a SET or GROUP_CONCAT is. In names and prose a space follows the comma, which only codes may have."""
    codes = texts.str.contains(r"^[A-Z]{2,3}(, ?[A-Z]{2,3})*$").all()
    others = texts.str.contains(r", |://|^[/\[{]|[|\p{Sc}]").any()  # or addresses, arrays and prices
    commas = texts.str.count_matches(",", literal=True).sum()
    return bool(
        commas and (codes or not others) and texts.str.len_chars().sum() < _LONGEST_ITEM * (commas + texts.count())
    )


def _array(text: str) -> list[str] | None:
    """The items of a JSON, Python or PostgreSQL array, where an object stands for its name. None for other text."""
    if found := _POSTGRESQL_ARRAY.fullmatch(text):
        items = next(csv.reader([re.sub(r"[\r\n]", " ", found[1])], escapechar="\\", skipinitialspace=True))
        return [item for item in items if item != "NULL"]
    if text.startswith("[") and text.endswith("]"):
        for parse in (orjson.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                values = (value.get("name") if isinstance(value, dict) else value for value in parse(text))
                return [str(value) for value in values if value is not None]
    return None


def _distinct(items: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, items))))

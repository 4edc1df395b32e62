"""A whole column of cells to clean ids. Only its distinct texts are looked at."""

import re

import polars as pl

from offline.reading.assembly import categorical
from offline.reading.values import NULL_WORDS, BadRows, shorten
from reelkin.base.errors import InputError
from reelkin.base.ids import clean_id

_PLAIN_ID = r"^[0-9A-Za-z_-]{1,64}$"  # `clean_id` would return it as it is
_ROUNDED_NUMBER = re.compile(r"\d\.\d+[eE]\+?\d\d")
_SHORTENED_NUMBER = r"^\d(\.\d{1,3})?e\+0\d$"  # R writes 100000 as 1e+05
_MADE_BY_A_PROGRAM = rf"^\d+(\.0)?$|^[0-9a-fA-F-]{{24,}}$|{_SHORTENED_NUMBER}"
_NO_ID = [*NULL_WORDS, *(case(word) for word in ("total", "grand total", "sum") for case in (str.title, str.upper))]


def parse_ids(rows: pl.DataFrame, role: str, bad_rows: BadRows, remedy: str) -> pl.DataFrame:
    """`rows` with clean ids as a Categorical, less those that have no usable one."""
    cells = categorical(rows[role])
    texts = cells.unique().drop_nulls().cast(pl.String)
    cleaned = clean_ids(texts)
    changed = cleaned.ne_missing(texts)
    ids = (
        categorical(cells.cast(pl.String).replace(texts.filter(changed), cleaned.filter(changed)))
        if changed.any()
        else cells
    )

    def cause(at: int) -> str:
        text = (cells[at] or "").strip()
        return (
            f"the {role} {shorten(text)} can't be used: {_fault(text) or 'it is no id'}"
            if text
            else f"the {role} is empty"
        )

    return bad_rows.drop(rows.with_columns(ids), ids.is_null(), cause, remedy)


def clean_ids(texts: pl.Series) -> pl.Series:
    """Null for a text that can't be an id. Among numbers and UUIDs, so is a word such as NULL or Total."""
    ids = texts.str.strip_chars()
    refused = [text for text in ids.filter(~ids.str.contains(_PLAIN_ID)) if _fault(text)]
    ids = ids.replace([*refused, r"\N"], None)
    numbers = ids.replace(_NO_ID, None)
    if not (numbers.count() and numbers.str.contains(_MADE_BY_A_PROGRAM).all()):
        return ids
    if numbers.str.contains(rf"\.0$|{_SHORTENED_NUMBER}").all():  # whole numbers that went through floats
        numbers = numbers.str.strip_suffix(".0")
    shortened = numbers.filter(numbers.str.contains(_SHORTENED_NUMBER))
    return numbers.replace(shortened, shortened.cast(pl.Float64).cast(pl.Int64).cast(pl.String))


def _fault(text: str) -> str | None:
    try:
        cleaned = clean_id(text)
    except InputError as error:
        return str(error)
    if _ROUNDED_NUMBER.fullmatch(cleaned) and not re.match(_SHORTENED_NUMBER, cleaned):
        return "it is a long number that lost its last digits; export the ids as text"
    return None

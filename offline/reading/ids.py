"""A whole column of cells to clean ids. Only its distinct texts are looked at."""

import re

import polars as pl

from offline.dataset.assembly import categorical
from offline.reading.values import NULL_WORDS, BadRows, shorten
from reelkin.base.errors import InputError
from reelkin.base.ids import clean_id

_SHORTENED = r"^\d(\.\d{1,3})?e\+0\d$"  # R writes 100000 as 1e+05
_NO_ID = [*NULL_WORDS, "Total", "TOTAL", "Grand Total", "Sum"]


def parse_ids(rows: pl.DataFrame, role: str, bad_rows: BadRows, remedy: str) -> pl.DataFrame:
    """`rows` with clean ids as a Categorical, less those that have no usable one."""
    ids = cells = categorical(rows[role])
    texts = cells.unique().drop_nulls().cast(pl.String)
    if not texts.equals(cleaned := clean_ids(texts)):
        ids = cells.replace_strict(texts, categorical(cleaned), default=None)

    def cause(at: int) -> str:
        if not (text := (cells[at] or "").strip()):
            return f"the {role} is empty"
        return f"the {role} {shorten(text)} can't be used: {_fault(text) or 'it is no id'}"

    return bad_rows.drop(rows.with_columns(ids), ids.is_null(), cause, remedy)


def clean_ids(texts: pl.Series) -> pl.Series:
    """Null for a text that can't be an id. Among numbers or UUIDs, that includes a word such as NULL or Total."""
    ids = texts.str.strip_chars()
    ids = ids.replace([r"\N", *filter(_fault, ids.filter(~ids.str.contains(r"^[0-9A-Za-z_-]{1,64}$")).unique())], None)
    numbers = ids.replace(_NO_ID, None)
    if not (numbers.count() and numbers.str.contains(rf"^\d+(\.0)?$|^[0-9a-fA-F-]{{24,}}$|{_SHORTENED}").all()):
        return ids
    if numbers.str.ends_with(".0").all():  # whole numbers that went through floats, as in pandas
        return numbers.str.strip_suffix(".0")
    short = numbers.filter(numbers.str.contains(_SHORTENED)).unique()
    return numbers.replace(short, short.cast(pl.Float64).cast(pl.Int64).cast(pl.String))


def are_titles(ids: pl.Series) -> bool:
    """Whether most are words, as "Heat" and "Red Heat" are, and unlike "tt0113277" or "red-heat"."""
    return 2 * ids.str.contains(r"\pL.* \S|\S \S*\pL|^(\p{Lu}\p{Ll}+|\p{Lo}+)$").sum() > len(ids)


def _fault(text: str) -> str | None:
    if re.fullmatch(r"\d\.\d+[eE]\+?\d\d", text) and not re.match(_SHORTENED, text):
        return "it is a long number that lost its last digits; export the ids as text"
    try:
        return "it is nested; export the id alone" if re.match(r'\{".*":|\[["\d].*\]$', clean_id(text)) else None
    except InputError as error:
        return str(error)

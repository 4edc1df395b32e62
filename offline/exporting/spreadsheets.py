"""Keeping text as text when a spreadsheet opens a CSV file."""

import polars as pl

_SIGNS = r"=+\-@\u2212\ufe62\ufe63\ufe66\ufe6b\uff0b\uff0d\uff1d\uff20"  # with their small and full-width forms
# A spreadsheet that splits on semicolons or tabs doesn't heed our quotes, so a cell can start after any of these.
_BREAK, _OPENING = r"[;\t\r\n]", rf"""(?:[^\S\t\r\n]|")*[{_SIGNS}]"""
_FORMULA = f"(^|{_BREAK})({_OPENING})"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_NUMBER = r"[$€£(]?[\d.,][\d\s.,:/%)-]*(e[+-]?\d+)?\s*([ap]m)?"
# Such as 007, 1e5, 16 digits, 1-2, TRUE and Mar-1.
_RETYPED = rf"(?i)^(true|false|{_NUMBER}|\d{{1,2}}[ /-]{_MONTH}([ /-]\d+)?|{_MONTH}[ /-]?\d+)$"
_PLAIN_NUMBER = r"^(0|[1-9]\d{0,10})$"  # shown just as it is written


def as_text(cells: pl.Series) -> pl.Series:
    """With an apostrophe before whatever a spreadsheet would run as a formula, retype or drop."""
    changed = cells.str.contains(r"^[\t\r']") | (cells.str.contains(_RETYPED) & ~cells.str.contains(_PLAIN_NUMBER))
    return ("'" + cells).zip_with(changed.fill_null(False), cells).str.replace_all(_FORMULA, "${1}'${2}")


def unguarded(cells: pl.Expr) -> pl.Expr:
    """What `as_text` was given."""
    return cells.str.strip_prefix("'").str.replace_all(f"({_BREAK})'({_OPENING})", "${1}${2}")

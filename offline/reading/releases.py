"""A catalog's release dates and episodes, from columns of any usual name to the attributes that give them meaning."""

from datetime import date

import polars as pl

from offline.reading.attributes import ATTRIBUTE
from offline.reading.ids import clean_ids
from offline.reading.names import EPISODE_NAMES, RELEASE_NAMES, plain
from offline.reading.times import parse_times, settle_order
from offline.reading.values import NULL_WORDS, is_empty, where
from reelkin.catalog.movie import EPISODE, PARENT, RELEASE_DATE
from reelkin.data.events import DAY

_PARTIAL = r"^(1[89]\d\d|2[01]\d\d)(?:\.0|(-[01]\d))?$"  # a year, or a month
_FULL_YEAR = r"(^|\D)\d{4}(\D|$)"
_FURTHEST = 10  # years ahead that a year of two digits can mean


def with_release_dates(cells: pl.DataFrame, order: str | None) -> tuple[pl.DataFrame, int]:
    """As ISO 8601, from the first column that has one for the row. Also, how many cells could not be read.

    A movie that has no other year takes that of its date.
    """
    columns = [cells[name].str.strip_chars() for name in _named(cells, RELEASE_NAMES)]
    read = [(texts, dates) for texts in columns if (dates := _dates(cells, texts, order)) is not None]
    if not read:
        own = ATTRIBUTE + RELEASE_DATE
        return cells.drop(own) if own in cells and "year" in cells and cells[own].equals(cells["year"]) else cells, 0
    texts, dates = (pl.select(pl.coalesce(parts)).to_series() for parts in zip(*read, strict=True))
    years, titles = (cells[role] if role in cells else texts.clear(len(texts)) for role in ("year", "title"))
    is_bare = (years.str.strip_chars() == texts) & ~texts.str.contains(_FULL_YEAR)  # one column, with no year shown
    is_missing = is_empty(years) & ~titles.str.contains(r"\(\d{4}\)\s*$").fill_null(False)
    cells = cells.with_columns(year=pl.when(is_bare | is_missing).then(dates.str.head(4)).otherwise(years))
    unread = dates.is_null() & ~is_empty(texts) & ~texts.str.contains(r"^0[-0 :]*$")
    return cells.with_columns(dates.alias(ATTRIBUTE + RELEASE_DATE)), int(unread.sum())


def with_episodes(cells: pl.DataFrame) -> pl.DataFrame:
    """Other names count only beside a column of episode numbers. A parent is cleaned as the id that it names was."""
    found = {name: columns[0] for name, usual in EPISODE_NAMES.items() if (columns := _named(cells, usual))}
    if PARENT in found and EPISODE in found:
        cells = cells.with_columns(cells[column].alias(ATTRIBUTE + name) for name, column in found.items())
    if ATTRIBUTE + PARENT in cells:
        cells = cells.with_columns(clean_ids(cells[ATTRIBUTE + PARENT].replace(list(NULL_WORDS), None)))
    return cells


def _named(cells: pl.DataFrame, usual: str) -> list[str]:
    attributes = [column for column in cells.columns if column.startswith(ATTRIBUTE)]
    return [column for name in usual.split() for column in attributes if plain(column) == name]


def _dates(cells: pl.DataFrame, texts: pl.Series, order: str | None) -> pl.Series | None:
    """None for a column of something else, such as years or flags. Among dates, a year stands for its first day."""
    whole = where(texts, ~texts.str.contains(rf"{_PARTIAL}|^\d{{1,4}}(\.0)?$")).alias("timestamp")
    readings = dict(zip(("timestamp", "dmy", "mdy"), parse_times(whole, False, order), strict=False))
    seconds = settle_order(cells.select("where", "line", **readings))["timestamp"].cast(pl.Int64)
    moments = pl.from_epoch(seconds)
    last_century = (moments.dt.year() > date.today().year + _FURTHEST) & whole.str.contains(r"\D\d\d$")
    moments = moments.dt.offset_by("-100y").zip_with(last_century & ~whole.str.contains(_FULL_YEAR), moments)
    day = pl.when(seconds % DAY == 0).then(moments.dt.strftime("%F")).otherwise(moments.dt.strftime("%FT%TZ"))
    beyond = whole.replace("infinity", "9999-12-31").str.extract(r"^(1[0-8]\d\d|[2-9]\d{3})-\d\d-\d\d", 0)
    dates = pl.select(pl.coalesce(day, beyond.str.to_date("%F", strict=False).cast(pl.String))).to_series()
    if not dates.count():
        return None
    return dates.fill_null(texts.str.extract(_PARTIAL) + texts.str.extract(_PARTIAL, 2).fill_null("-01") + "-01")

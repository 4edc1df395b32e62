"""Timestamps and dates, in their usual spellings, to whole Unix seconds. A time without a zone is taken as UTC."""

import polars as pl

from offline.reading.values import as_text, locate, parse_numbers, shorten, where
from reelkin.base.errors import InputError

DATE_ORDERS = {"dmy": "day first", "mdy": "month first"}

_EARLIEST, _LATEST = -2_208_988_800, 7_258_118_400  # the years 1900 and 2200
DAY = 86_400
YEAR_1971 = 365 * DAY
_SPREADSHEET_DAYS = 30_000, 60_000  # 1982 to 2064, counted from 30 December 1899
_SPREADSHEET_1970 = 25_569

_ISO_UTC = r"^[12]\d{3}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00|\+00:00)?)?$|^(\\N|NULL|0000-00-00.*)?$"
_DAY_AND_CLOCK = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?(?<day>.+?)"
    r"(?:(?:T|,?\s+)(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d)(?:[.,]\d+)?)?\s*(?<half>[ap]m)?"
    r"\s*(?:Z|UTC|GMT)?(?:(?<sign>[-+])(?<zone_hour>[01]\d):?(?<zone_minute>[0-5]\d)?(?: [A-Z]{3,5})?)?)?$"
)


class Times:
    """Reads a column batch by batch. What its numbers count, and whether day or month leads, is known at the end."""

    def __init__(self, order: str | None) -> None:
        self._orders = [order] if order else list(DATE_ORDERS)
        self._proofs: dict[str, str] = {}  # for each order, and for "either", the first date that reads that way
        self._has_dates = False

    def parse(self, rows: pl.DataFrame, decimal_comma: bool) -> list[pl.Series]:
        """Seconds as `timestamp`, null where no order reads the cell; and as each order reads them."""
        cells = rows["timestamp"]
        if cells.dtype == pl.String and all(some.str.contains(_ISO_UTC).all() for some in (cells.head(), cells)):
            cells = _from_iso(cells)
        if cells.dtype in (pl.Date, pl.Datetime):
            self._has_dates |= cells.count() > 0
            return _for_each_order(_in_range((cells.dt.epoch("ms") // 1000).cast(pl.Float64)))
        seconds = _from_numbers(parse_numbers(cells, decimal_comma))
        if seconds.null_count() > cells.null_count():
            return self._parse_dates(rows, as_text(cells).str.strip_chars(), seconds)
        return _for_each_order(_in_range(seconds))

    def fault(self, _text: str) -> str:
        order = f", {DATE_ORDERS[self._orders[0]]}" if len(self._orders) == 1 else ""
        return f"is neither Unix time nor a date such as 2024-01-31 18:30, from 1900 on{order}"

    def settle(self, rows: pl.DataFrame) -> tuple[pl.Series, str]:
        """The whole column, and a remark for the summary if something was inferred."""
        orders = [order for order in DATE_ORDERS if order in self._proofs]
        if len(orders) > 1:
            raise InputError(f"{self._proofs['dmy']} has the day first, but {self._proofs['mdy']} has the month first")
        if orders:
            seconds, remark = rows[orders[0]], f"dates have the {DATE_ORDERS[orders[0]]}"
        elif "either" in self._proofs:
            raise InputError(
                f"{self._proofs['either']} could have the day or the month first: give --date-order dmy or mdy"
            )
        else:
            seconds, remark = (rows["timestamp"], "") if self._has_dates else _from_day_numbers(rows["timestamp"])
        seconds = seconds.floor().alias("timestamp")
        if (seconds >= YEAR_1971).any() or (seconds == 0).all():
            seconds = where(seconds, seconds.abs() >= DAY)  # a program's zero, in any zone, is no date
        return seconds, remark

    def _parse_dates(self, rows: pl.DataFrame, texts: pl.Series, numbers: pl.Series) -> list[pl.Series]:
        distinct = texts.filter(numbers.is_null()).drop_nulls().unique().to_frame("text")
        parts = distinct.with_columns(pl.col("text").str.extract_groups(_DAY_AND_CLOCK).struct.unnest())
        days = parts.select(pl.col("day").unique()).with_columns(**{order: _day(order) for order in self._orders})
        dates = parts.join(days, on="day").select("text", pl.col(self._orders) + _clock())
        dates = texts.to_frame("text").join(dates, on="text", how="left", maintain_order="left")
        self._has_dates |= bool(dates.select(pl.any_horizontal(pl.col(self._orders).is_not_null()).any()).item())
        dmy, mdy = (_in_range(dates[order].fill_null(numbers)) for order in (self._orders[0], self._orders[-1]))

        for order, proof in {
            "dmy": dmy.is_not_null() & mdy.is_null(),
            "mdy": mdy.is_not_null() & dmy.is_null(),
            "either": dmy != mdy,
        }.items():
            if order not in self._proofs and proof.any():
                at = proof.arg_true()[0]
                self._proofs[order] = f"{locate(rows, at)}: the date {shorten(texts[at])}"
        if dmy.equals(mdy):
            return _for_each_order(dmy)
        return [dmy.fill_null(mdy).alias("timestamp"), dmy.alias("dmy"), mdy.alias("mdy")]


def share_of_times(cells: pl.Series) -> float:
    """How many of a column's cells hold a likely time."""
    seconds = Times(None).parse(cells.to_frame("timestamp").with_columns(where=0, line=0), decimal_comma=True)[0]
    return (_from_day_numbers(seconds)[0] >= YEAR_1971).sum() / max(len(cells), 1)


def _for_each_order(seconds: pl.Series) -> list[pl.Series]:
    return [seconds.alias(name) for name in ("timestamp", *DATE_ORDERS)]  # one copy in memory


def _from_iso(texts: pl.Series) -> pl.Series:
    """What databases write is most of what comes, and this way is ten times as quick as `_DAY_AND_CLOCK`."""
    day, clock = pl.first().str.head(10), pl.first().str.slice(11, 8).replace("", "00:00:00")
    moments = day.str.to_date("%F", strict=False).dt.combine(clock.str.to_time("%T", strict=False))
    return texts.to_frame().select(moments).to_series()


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """From 1973 to 2200, seconds and their thousandths, millionths and billionths do not overlap in size."""
    if (numbers.abs() < 1e11).all():
        return numbers
    number = pl.col(numbers.name)
    size = number.abs()
    per_second = pl.when(size < 1e11).then(1).when(size < 1e14).then(1e3).when(size < 1e17).then(1e6).otherwise(1e9)
    return numbers.to_frame().select((number / per_second).round(6)).to_series()


def _from_day_numbers(numbers: pl.Series) -> tuple[pl.Series, str]:
    """As seconds, a column of nothing but 20240131 or a spreadsheet's 45322.5 would lie within days in 1970."""
    if numbers.null_count() < len(numbers):
        if numbers.is_between(*_SPREADSHEET_DAYS).all():
            return ((numbers - _SPREADSHEET_1970) * DAY).round(), "dates are a spreadsheet's day numbers"
        if numbers.is_between(1900_00_00, 2200_00_00).all():
            days = as_text(numbers).str.to_date("%Y%m%d", strict=False)
            if days.null_count() == numbers.null_count():
                return days.dt.epoch("s").cast(pl.Float64), "dates are numbers such as 20240131"
    return numbers, ""


def _in_range(seconds: pl.Series) -> pl.Series:
    return where(seconds, seconds.is_between(_EARLIEST, _LATEST, closed="left"))


def _day(order: str) -> pl.Expr:
    """Midnight of the `day` column, in seconds. The shape picks the format, since %Y alone would take "01" too."""
    # 24-01-02 could also have the year first, so it is not read.
    day = (
        pl.when(~pl.col("day").str.contains(r"^\d\d-\d\d?-\d\d$"))
        .then("day")
        .str.replace_all(r"(\d)(st|nd|rd|th)\b", "$1")
        .str.replace_all(r"[-/.,\s]+", " ")
    )
    numeric = "%d %m" if order == "dmy" else "%m %d"
    formats = {
        r"\d{4} \d+ \d+": "%Y %m %d",
        r"\d\d? \d+ \d{4}": f"{numeric} %Y",
        r"\d\d? \d+ \d\d": f"{numeric} %y",
        r"\d+ \pL+ \d{4}": "%d %B %Y",
        r"\d+ \pL+ \d\d": "%d %B %y",
        r"\pL+ \d+ \d{4}": "%B %d %Y",
    }
    dates = (day.str.extract(f"^({shape})$").str.to_date(form, strict=False) for shape, form in formats.items())
    return pl.coalesce(dates).dt.epoch("s").cast(pl.Float64)


def _clock() -> pl.Expr:
    """Seconds from midnight UTC, from the groups of `_DAY_AND_CLOCK`."""
    hour, minute, second, zone_hour, zone_minute = (
        pl.col(group).cast(pl.Int32, strict=False).fill_null(0)
        for group in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half == "am").then(hour % 12).when(half == "pm").then(hour % 12 + 12).otherwise(hour)
    zone = (zone_hour * 60 + zone_minute) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    return hour * 3600 + (minute - zone) * 60 + second

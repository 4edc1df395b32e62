"""Timestamps and dates, in their usual spellings, to whole Unix seconds. A time without a zone is taken as UTC."""

import polars as pl

from offline.reading.values import as_text, locate, parse_numbers, where
from reelkin.base.errors import InputError
from reelkin.data.events import DAY

YEAR_1971 = 365 * DAY

_YEARS_1900_TO_2200 = -2_208_988_800, 7_258_118_399
_ISO_UTC = r"^[12]\d{3}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00|\+00:00)?)?$|^(\\N|NULL|0000-00-00.*)?$"
_DAY_AND_CLOCK = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?(?<day>.+?)"
    r"(?:(?:T|,?\s+)(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d)(?:[.,]\d+)?)?\s*(?<half>[ap]m)?"
    r"\s*(?:Z|UTC|GMT)?(?:(?<sign>[-+])(?<zone_hour>[01]\d):?(?<zone_minute>[0-5]\d)?(?: [A-Z]{3,5})?)?)?$"
)


def parse_times(cells: pl.Series, decimal_comma: bool, order: str | None) -> list[pl.Series]:
    """Seconds, null where no order reads the cell. If the order matters and is not known, also `dmy` and `mdy`."""
    if cells.dtype == pl.String and all(some.str.contains(_ISO_UTC).all() for some in (cells.head(), cells)):
        moments = (cells.str.replace("T", " ", literal=True) + " 00:00:00").str.head(19)  # what databases write
        cells = moments.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False, cache=False)
    is_moment = cells.dtype in (pl.Date, pl.Datetime)
    seconds = cells.dt.epoch("ms") // 1000 if is_moment else _from_numbers(parse_numbers(cells, decimal_comma))
    readings = [seconds.cast(pl.Float64)]
    if seconds.count() < cells.count():
        orders, texts = [order] if order else ["dmy", "mdy"], as_text(cells).str.strip_chars().to_frame("text")
        parts = texts.unique().with_columns(pl.col("text").str.extract_groups(_DAY_AND_CLOCK).struct.unnest())
        days = parts.select(pl.col("day").unique()).with_columns(**{order: _day(order) for order in orders})
        dates = parts.join(days, on="day").select("text", pl.col(orders) + _clock())
        dates = texts.join(dates, on="text", how="left", maintain_order="left")
        readings = [dates[order].fill_null(seconds) for order in orders]
    first, *others = (where(times, times.is_between(*_YEARS_1900_TO_2200)) for times in readings)
    if not others or first.equals(others[0]):
        return [first.alias(cells.name)]
    return [first.fill_null(others[0]).alias(cells.name), first, *others]


def settle_order(rows: pl.DataFrame) -> pl.DataFrame:
    """One date that reads only with the day first, or only with the month first, decides for all."""
    if "dmy" not in rows:
        return rows
    dmy, mdy = rows["dmy"], rows["mdy"]
    proofs = {one.name: one.is_not_null() & other.is_null() for one, other in ((dmy, mdy), (mdy, dmy))}
    proven = {order: locate(rows, proof.arg_true()[0]) for order, proof in proofs.items() if proof.any()}
    if len(proven) > 1:
        raise InputError(f"{proven['dmy']}: the date has the day first, but that at {proven['mdy']} the month")
    if not proven and (differs := dmy != mdy).any():
        days = " or ".join(f"{pl.from_epoch(one.filter(differs).cast(int))[0]:%Y-%m-%d}" for one in (dmy, mdy))
        raise InputError(f"{locate(rows, differs.arg_true()[0])}: the date may be {days}: give --date-order dmy or mdy")
    return rows.with_columns(timestamp=pl.coalesce(*proven, "timestamp")).drop(proofs)


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """Told apart by size: a spreadsheet's days, dates such as 20240131, seconds, and their thousandths and so on."""
    if numbers.is_between(30_000, 60_000).all():  # 1982 to 2064, counted from 30 December 1899
        return ((numbers - 25_569) * DAY).round()
    if numbers.is_between(1900_00_00, 2200_00_00).all():
        return as_text(numbers).str.to_date("%Y%m%d", strict=False).dt.epoch("s")
    if (numbers.abs() < 1e11).all():
        return numbers.floor()
    thousands = ((numbers.abs().log10() - 8) // 3).clip(0, 3)
    return (numbers / 1000**thousands).round(6).floor()


def _day(order: str) -> pl.Expr:
    """Midnight of the `day` column, in seconds. The shape picks the format, since %Y alone would take "01" too."""
    day = pl.col("day").str.replace(r"^\d\d-\d\d?-\d\d$", "")  # 24-01-02 could also have the year first
    day = day.str.replace_all(r"(\d)(st|nd|rd|th)\b", "$1").str.replace_all(r"[-/.,\s]+", " ")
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
    groups = map(pl.col, ("hour", "minute", "second", "zone_hour", "zone_minute"))
    hour, minute, second, zone_hour, zone_minute = (text.cast(pl.Int32, strict=False).fill_null(0) for text in groups)
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half == "am").then(hour % 12).when(half == "pm").then(hour % 12 + 12).otherwise(hour)
    zone = (zone_hour * 60 + zone_minute) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    return hour * 3600 + (minute - zone) * 60 + second

"""Reads the CSV files that Letterboxd and IMDb export, also as a spreadsheet saves them again."""

import codecs
import csv
import html
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Literal, NamedTuple

from app.importing.archives import LIKES, RATINGS, is_archive, read_archive
from app.schemas.values import MAX_ENTRIES
from reelkin.base.errors import FieldError
from reelkin.catalog.recognition import Film, imdb_number
from reelkin.data.scale import Scale

_LETTERBOXD, _IMDB = Scale(0.5, 5), Scale(1, 10)
_HEADERS = {  # for each part of a row, the columns that may hold it, the best first
    "title": ("name", "title"),
    "original": ("original title",),
    "year": ("year",),
    "imdb": ("const", "imdbid"),
    "type": ("title type",),
    "rating": ("your rating", "you rated", "rating"),
    "date": ("watched date", "watcheddate", "date rated", "date", "created"),
}
# IMDb writes a title's type in the viewer's language. One that is not known here is matched by its id alone.
_MOVIE_TYPE = re.compile(
    r"^$|movie|film|pel[ií]cula|фильм|िल्म|short|court|cort|curta|documentar|mini|spe[cz]ial|spécial|^v[ií]d[eé]o$",
    re.IGNORECASE,
)
_LOCAL_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)\b")
_LONGEST_TITLE = 300

Cells = dict[str, str]
EntryType = Literal["like", "save"] | None


class ExportEntry(NamedTuple):
    film: Film
    stars: float | None
    time: float | None
    event: EntryType  # what it is if it has no stars, and is not a watch
    is_current: bool  # it gives today's rating, whatever a diary says

    @property
    def precedence(self) -> tuple[object, ...]:
        """Of the entries for one film, stars count before a like, a like before a watch, and that before a save."""
        is_rated = self.stars is not None
        return is_rated, is_rated and self.is_current, self.event == "like", self.event != "save", self.time or 0


class Export(NamedTuple):
    entries: list[ExportEntry]
    scale: Scale

    def on_scale(self, stars: float, target: Scale) -> float:
        """In proportion where the target starts at or near 0, so that 8 of 10 is 4 of 5. Otherwise end to end."""
        if 0 <= target.lowest <= target.highest / 4:
            value = stars * target.highest / self.scale.highest
        else:
            value = target.lowest + (stars - self.scale.lowest) / self.scale.span * (target.highest - target.lowest)
        return min(max(round(value, 2), target.lowest), target.highest)


def read_export(body: bytes, name: str = "") -> Export:
    """One CSV file, or Letterboxd's whole archive. Only its `name` tells a watchlist from a list of watches."""
    if not is_archive(body):
        return _read_file(body, name.lower())
    entries: list[ExportEntry] = []
    for inner, content in read_archive(body).items():
        try:
            entries += _read_file(content, inner).entries
        except FieldError as error:
            raise FieldError("body", f"{inner}: {error.message}") from None
    if len({entry.film for entry in entries}) > MAX_ENTRIES:
        raise FieldError("body", f"an export can name at most {MAX_ENTRIES:,} films")
    return Export(entries, _LETTERBOXD)


def _read_file(body: bytes, name: str) -> Export:
    event: EntryType = "save" if "watchlist" in name else "like" if name.endswith(LIKES) else None
    text = re.sub(r"\Asep=.\s+", "", _decoded(body))
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        places = _places(header)
        if "const" in header and not (places["rating"] or event):
            raise FieldError("body", "this IMDb export has no column Your Rating; export your ratings, not a list")
        numbered = ((reader.line_num, _cells(row, places)) for row in reader if any(row))
        rows = list(islice(numbered, MAX_ENTRIES + 1))
    except csv.Error as error:
        raise FieldError("body", f"line {reader.line_num} is not CSV: {error}") from None
    if len(rows) > MAX_ENTRIES:
        raise FieldError("body", f"an export can have at most {MAX_ENTRIES:,} rows")
    scale = _IMDB if "const" in header else _LETTERBOXD
    day_first = _is_day_first([cells["date"] for _, cells in rows], delimiter)
    entries = [
        ExportEntry(
            _film(row), _stars(row["rating"], scale, line), _time(row["date"], day_first), event, name == RATINGS
        )
        for line, row in rows
    ]
    # IMDb records no watches: a row with no rating comes from some list.
    return Export([entry for entry in entries if scale is _LETTERBOXD or entry.stars or event], scale)


def _decoded(body: bytes) -> str:
    with suppress(UnicodeDecodeError):
        return body.decode("utf-16" if body.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig")
    return body.decode("cp1252", "replace")


def _places(header: list[str]) -> dict[str, list[int]]:
    places = {part: [header.index(name) for name in names if name in header] for part, names in _HEADERS.items()}
    if not (places["title"] and places["year"]) and not places["imdb"]:
        raise FieldError("body", "this is no Letterboxd or IMDb export: its first line lacks Name and Year, or Const")
    return places


def _cells(row: list[str], places: dict[str, list[int]]) -> Cells:
    def filled(part: str) -> Iterator[str]:
        return (text for place in places[part] if place < len(row) and (text := row[place].strip()))

    return {part: next(filled(part), "") for part in places}


def _film(cells: Cells) -> Film:
    title, original = (html.unescape(cells[part][:_LONGEST_TITLE]) for part in ("title", "original"))
    year = int(found[0]) if (found := re.match(r"\d{4}\b", cells["year"])) else None
    return Film(title, year, original, imdb_number(cells["imdb"]), bool(_MOVIE_TYPE.search(cells["type"])))


def _stars(text: str, scale: Scale, line: int) -> float | None:
    with suppress(ValueError):
        stars = float(text.replace(",", ".") or 0)
        if not stars or scale.lowest <= stars <= scale.highest:
            return stars or None
    raise FieldError("body", f"line {line}: {text[:40]!r} is not a rating from {scale.lowest:g} to {scale.highest:g}")


def _is_day_first(dates: list[str], delimiter: str) -> bool:
    """Whether 01/05/2024 is in May. A number over 12 shows it; failing that, only the US has commas and slashes."""
    found = list(filter(None, map(_LOCAL_DATE.match, dates)))
    if any(int(date[3]) > 12 for date in found):
        return False
    return delimiter == ";" or any(int(date[1]) > 12 or date[2] != "/" for date in found)


def _time(text: str, day_first: bool) -> float | None:
    """Unix seconds, in UTC unless the text says otherwise. None if it is no date."""
    with suppress(ValueError):
        if local := _LOCAL_DATE.match(text):
            day, month = local.group(1, 3) if day_first else local.group(3, 1)
            moment = datetime(int(local[4]) + (2000 if len(local[4]) == 2 else 0), int(month), int(day))
        elif text[:1].isalpha():
            moment = datetime.strptime(text, "%a %b %d %H:%M:%S %Y")  # IMDb's, until 2017
        else:
            moment = datetime.fromisoformat(text.replace("/", "-"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None

"""Finding a table's columns: by their names where it has a header, and by their order where it has none."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import mode

from offline.reading.table import Columns, Row, Table
from reelkin.base.errors import InputError

_LONGEST_NAME = 200
IGNORED = "-"  # in a list of roles, a column that is not wanted


def _ids_of(things: str) -> str:
    return " ".join(thing + suffix for suffix in ("id", "no", "nr", "number", "key") for thing in things.split())


_USERS = "user customer viewer member profile account subscriber reviewer visitor person client cust"
_MOVIES = "movie item film product content video show asset"
_TITLES = "title movietitle filmtitle primarytitle itemtitle moviename filmname itemname"
_OTHER_MOVIE_IDS = "idmovie iditem mid iid titleid tconst imdbid tmdbid asin"

# For each role its usual names, as `_plain` spells them. Where a header has several, the first one here is taken.
# Counts, such as plays, are not among the ratings: a row with one is a watch.
RATING_NAMES = {
    "user": f"{_ids_of(_USERS)} iduser uid {_USERS} username",
    "movie": f"{_ids_of(_MOVIES)} {_OTHER_MOVIE_IDS} {_MOVIES} {_TITLES}",
    "rating": "rating userrating yourrating myrating ratings ratingvalue stars star starrating score userscore "
    "movierating rate vote grade overall preference",
    "timestamp": "timestamp ratedat ratingtimestamp ratingdate daterated ratedon ratingtime watchedat watcheddate "
    "datewatched watchdate viewedat datetime date time ts unixtime unixtimestamp timestampms timestamputc eventtime "
    "eventtimestamp reviewdate unixreviewtime updatedat createdat",
}
CATALOG_NAMES = {
    "movie": f"{_ids_of(_MOVIES)} id {_MOVIES} {_OTHER_MOVIE_IDS}",
    "title": f"{_TITLES} name originaltitle movie film",
    "year": "year releaseyear yearofrelease movieyear startyear releasedate released",
    "genres": "genres genre categories category class",
}


@dataclass(frozen=True)
class Wanted:
    """What to look for in a table. The first two roles are required."""

    names: Mapping[str, str]
    remedy: str  # the options that name the columns
    order: Sequence[str] | None = None  # the roles by position, if the user gave them
    given: Mapping[str, str] = field(default_factory=dict)  # the names that the user gave

    @property
    def required(self) -> list[str]:
        return list(self.names)[:2]


def find_header(table: Table, wanted: Wanted) -> Columns | None:
    """The first row that names the required columns. Titles and notes may stand above it, but no data."""
    for row in table.head:
        places = _match(row.cells, wanted)
        if places.keys() >= {*wanted.required, *wanted.given}:
            names = [_plain(cell) for cell in row.cells]
            for role, place in places.items():
                twins = row.cells.count(row.cells[place]) if role in wanted.given else names.count(names[place])
                if twins > 1:
                    raise InputError(f"{table.name} has {twins} columns named {row.cells[place]!r}: rename one")
            return Columns(places, len(row.cells), row)
        if _is_data(row.cells):
            break
    return None


def find_columns(table: Table, wanted: Wanted, usual_order: Sequence[str]) -> Columns:
    if columns := find_header(table, wanted):
        return columns
    width = mode([len(row.cells) for row in table.head if len(row.cells) > 1] or [1])
    header = _unknown_header(table, wanted)
    if (header and not wanted.order) or wanted.given:
        shown = header or table.head[0]
        found = _match(shown.cells, wanted)
        missing = [role for role in wanted.names if role in (*wanted.required, *wanted.given) and role not in found]
        lacks = " or ".join(repr(wanted.given[role]) if role in wanted.given else role for role in missing)
        raise InputError(
            f"{table.at(shown.line) if shown.line else table.name}: found no {lacks} column in the header "
            f"{shorten(', '.join(shown.cells), 300)}; {wanted.remedy}"
        )
    width = len(header.cells) if header else width
    places = {role: place for place, role in enumerate((wanted.order or usual_order)[:width]) if role != IGNORED}
    if missing := [role for role in wanted.required if role not in places]:
        line, cells = table.head[0]
        raise InputError(
            f"{table.at(line)}: found no {missing[0]} column in {shorten(', '.join(cells))}; "
            "columns are separated by commas, semicolons, tabs, spaces, | or ::"
        )
    return Columns(places, width, header)


def describe(columns: Columns) -> str:
    """For the summary: what was read from where, and what was left."""
    if not columns.header:
        places = ", ".join(f"{role} from column {place + 1}" for role, place in columns.places.items())
        more = columns.width - len(columns.places)
        return f"no header; {places}" + (f"; {more} more ignored" if more else "")
    names = columns.header.cells
    places = ", ".join(f"{role} from {shorten(names[place])}" for role, place in columns.places.items())
    others = ", ".join(name for place, name in enumerate(names) if name and place not in columns.places.values())
    above = f"; header on line {columns.header_line}" if columns.header_line > 1 else ""
    return places + (f"; ignored {shorten(others, 120)}" if others else "") + above


def shorten(text: str, length: int = 60) -> str:
    """A file's text, quoted and escaped, fit for one line of a terminal."""
    return repr(text if len(text) <= length else text[:length] + "...")


def _match(cells: list[str], wanted: Wanted) -> dict[str, int]:
    plain = [_plain(cell) for cell in cells]
    places = {}
    for role, name in wanted.given.items():
        if name in cells or _plain(name) in plain:
            places[role] = cells.index(name) if name in cells else plain.index(_plain(name))
    for role, names in wanted.names.items():
        found = (plain.index(name) for name in names.split() if name in plain)
        free = [place for place in found if place not in places.values()]
        if free and role not in wanted.given:
            places[role] = free[0]
    return {role: places[role] for role in wanted.names if role in places}


def _plain(name: str) -> str:
    """`User-ID`, `user_id:token` and `User id (text)` are all `userid`."""
    return re.sub(r":(token|float)(_seq)?$|(?<=.)[(\[].*[)\]]$|[\W_]", "", name[:_LONGEST_NAME].casefold())


def _unknown_header(table: Table, wanted: Wanted) -> Row | None:
    """The first full row, if it holds no number, and has a usual name or a word that stands above numbers."""
    if table.has_header:
        return table.head[0]
    filled = [sum(map(bool, row.cells)) for row in table.head]
    most = mode([count for count in filled if count > 1] or filled)
    first, *below = [row for row in table.head if sum(map(bool, row.cells)) >= most]
    if any(cell[:1].isdigit() or _is_number(cell) for cell in first.cells):
        return None
    for place, cell in enumerate(first.cells):
        under = [row.cells[place] for row in below if place < len(row.cells) and row.cells[place]]
        mostly_digits = 2 * sum(map(_has_digit, under)) > len(under)
        if cell and mostly_digits and (not _has_digit(cell) or all(map(_is_number, under))):
            return first
    return first if _match(first.cells, wanted) else None


def _is_data(cells: list[str]) -> bool:
    """Two ids and a number, unlike the title `Our ratings, March 5, 2024`."""
    return all(cell and " " not in cell for cell in cells[:2]) and any(map(_is_number, cells[2:]))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+|\d*[.,]\d+)", text))

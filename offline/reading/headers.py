"""Finding a table's columns: by their names and values where it has a header, and else by their order."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import mode

import polars as pl

from offline.reading.names import IGNORED, Names, plain
from offline.reading.table import Columns, Row, Table
from offline.reading.values import shorten
from reelkin.base.errors import InputError

Fit = Callable[[str, str, pl.Series], float]  # from 0 to 1, how well a role suits a column's name and some of its cells

_NEARLY = 0.8  # of columns that fit nearly as well as the best, the one with the most usual name is taken
_LIKELY = 0.7  # what a column's fit is worth if its name only suggests the role


@dataclass(frozen=True)
class Wanted:
    """What to look for in a table."""

    roles: Mapping[str, Names]
    required: tuple[str, ...]
    remedy: str  # the options that name the columns
    order: Sequence[str] | None = None  # the roles by position, if the user gave them
    given: Mapping[str, str] = field(default_factory=dict)  # the names that the user gave

    def candidates(self, role: str, names: Mapping[int, str]) -> dict[int, float]:
        """The places whose names suit a role, the most usual first, each with what its name is worth."""
        if (given := self.given.get(role)) is None:
            usual, likely = self.roles[role].match(names)
            return dict.fromkeys(usual, 1.0) | dict.fromkeys(likely, _LIKELY)
        exact = [place for place, name in names.items() if name == given]
        alike = [place for place, name in names.items() if plain(name) == plain(given)]
        return dict.fromkeys([] if given == IGNORED else exact or alike, 1.0)


def named_header(table: Table, wanted: Wanted) -> Row | None:
    """The first row that names the required columns, and two in all. Titles may stand above it, but no data."""
    for row in table.head:
        found = {role: wanted.candidates(role, dict(enumerate(row.cells))) for role in wanted.roles}
        if all(found[role] for role in wanted.required) and len(set().union(*found.values())) > 1:
            return row
        if all(cell and " " not in cell for cell in row.cells[:2]) and any(map(_is_number, row.cells[2:])):
            break  # two ids and a number, unlike the title `Our ratings, March 5, 2024`
    return None


def find_header(table: Table, wanted: Wanted) -> Row | None:
    """Failing a named one, the first full row if it has a word above numbers, or a usual name and no number."""
    if header := table.head[0] if table.names is not None else named_header(table, wanted):
        return header
    filled = [sum(map(bool, row.cells)) for row in table.head]
    most = mode([count for count in filled if count > 1] or filled)
    first, *below = [row for row, count in zip(table.head, filled, strict=True) if count >= most - 1 and count > 1] or [
        table.head[0]
    ]
    has_numbers = any(cell[:1].isdigit() or _is_number(cell) for cell in first.cells)
    for place, cell in enumerate(first.cells):
        under = [row.cells[place] for row in below if place < len(row.cells) and row.cells[place]]
        above_digits = 2 * sum(map(_has_digit, under)) > len(under)
        is_usual = any(names.match({place: cell})[0] for names in wanted.roles.values())
        is_word = cell and not has_numbers and (not _has_digit(cell) or all(map(_is_number, under)))
        if (is_usual and not has_numbers) or (above_digits and (is_word or (is_usual and place == 0))):
            return first
    return None


def find_columns(table: Table, header: Row | None, wanted: Wanted, usual_order: Sequence[str], fit: Fit) -> Columns:
    """An order that was given holds, then names that were given, and then what the header or the usual order says."""
    names = dict(enumerate(header.cells if header else [])) | dict(enumerate(table.partition, -len(table.partition)))
    width = len(header.cells) if header else mode([len(row.cells) for row in table.head if len(row.cells) > 1] or [1])
    if wanted.order:
        width = max(width, min(len(wanted.order), max(len(row.cells) for row in table.head)))
    order = (wanted.order or ([] if header else usual_order))[:width]
    places = {role: place for place, role in enumerate(order) if role != IGNORED and role not in wanted.given}
    header_line = header.line if header else 0

    for role in [*wanted.given, *(role for role in wanted.roles if role not in {*wanted.given, *places})]:
        free = {at: name for at, name in names.items() if role in wanted.given or at < 0 or not wanted.order}
        worth = {at: share for at, share in wanted.candidates(role, free).items() if at not in places.values()}
        if len(worth) > 1 or _LIKELY in worth.values():
            fits = {at: share * fit(role, names[at], table.sample(at, header_line)) for at, share in worth.items()}
            fits = {at: score for at, score in fits.items() if worth[at] == 1 or score >= _LIKELY / 2}
            worth = {at: score for at, score in fits.items() if score >= _NEARLY * max(fits.values())}
        if worth:
            places[role] = place = next(iter(worth))
            if (twins := sum(plain(names[at]) == plain(names[place]) for at in worth)) > 1:
                raise InputError(f"{table.name} has {twins} columns named {names[place]!r}: rename one")

    needed = [*wanted.required, *(role for role, name in wanted.given.items() if name != IGNORED)]
    if missing := [repr(wanted.given[role]) if role in wanted.given else role for role in needed if role not in places]:
        line, cells = header or table.head[0]
        where = f"{table.name}, {table.unit} {line}" if line else table.name
        remedy = wanted.remedy if len(cells) > 1 else "separate columns by commas, semicolons, tabs, spaces, | or ::"
        if header and 2 * sum(map(_is_number, cells)) > len(cells):
            remedy = "if each movie has a column, save a row for each user and movie instead"
        shown = f"{'the header ' * bool(header)}{shorten(', '.join(cells), 300)}"
        raise InputError(f"{where}: found no {' or '.join(dict.fromkeys(missing))} column in {shown}; {remedy}")
    return Columns(
        {role: places[role] for role in (*wanted.roles, *places) if role in places}, width, names, header_line
    )


def describe(columns: Columns) -> str:
    """For the summary: what was read from where, and what was left."""
    sources = {role: columns.name(role) and shorten(columns.name(role)) for role in columns.places}
    remarks = [", ".join(f"{role} from {sources[role] or f'column {at + 1}'}" for role, at in columns.places.items())]
    if others := ", ".join(name for at, name in columns.names.items() if name and at not in columns.places.values()):
        remarks.append(f"ignored {shorten(others, 120)}")
    if 0 not in columns.names:
        more = columns.width - sum(place >= 0 for place in columns.places.values())
        remarks = ["no header", *remarks, *[f"{more} more ignored"] * bool(more)]
    return "; ".join(remarks + [f"header on line {columns.header_line}"] * (columns.header_line > 1))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+|\d*[.,]\d+)", text))

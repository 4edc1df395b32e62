"""Finding a table's columns: by their names and values where it has a header, and else by their order."""

import re
from collections.abc import Callable, Mapping, Sequence
from statistics import mode
from typing import NamedTuple

import polars as pl

from offline.reading.names import IGNORED, LIKELY, Names, plain
from offline.reading.table import Columns, Table
from offline.reading.values import shorten
from reelkin.base.errors import InputError

Fit = Callable[[str, str, pl.Series], float]  # from 0 to 1, how well a role suits a column's name and some of its cells

_NEARLY = 0.8  # of columns that fit nearly as well as the best, the one with the most usual name is taken
_is_number, _has_digit = re.compile(r"[-+]?(\d+|\d*[.,]\d+)").fullmatch, re.compile(r"\d").search


class Wanted(NamedTuple):
    roles: Mapping[str, Names]
    required: tuple[str, ...]
    remedy: str  # the options that name the columns
    order: Sequence[str] | None = None  # the roles by position, if the user gave them
    given: Mapping[str, str] = {}  # the names that the user gave

    def candidates(self, role: str, names: list[str]) -> dict[int, float]:
        """The places whose names suit a role, the most usual first, each with what its name is worth."""
        if (given := self.given.get(role)) is None:
            return self.roles[role].match(names)
        alike = [at for at, name in enumerate(names) if plain(name) == plain(given) and given != IGNORED]
        return dict.fromkeys([at for at in alike if names[at] == given] or alike, 1)


def named_header(table: Table, wanted: Wanted) -> int | None:
    """The line of the first row that names the required columns, and two in all. No data may stand above it."""
    for line, cells in table.head.items():
        found = {role: wanted.candidates(role, cells) for role in wanted.roles}
        if not line or (all(found[role] for role in wanted.required) and len(set().union(*found.values())) > 1):
            return line
        if all(cell and " " not in cell for cell in cells[:2]) and any(map(_is_number, cells[2:])):
            break  # two ids and a number, unlike the title `Our ratings, March 5, 2024`
    return None


def find_header(table: Table, wanted: Wanted) -> int | None:
    """Failing a named one, the first full row, if it has a word above numbers, or a usual name and no number."""
    if (line := named_header(table, wanted)) is not None:
        return line
    filled = {line: sum(map(bool, cells)) for line, cells in table.head.items()}
    enough = max(2, mode([count for count in filled.values() if count > 1] or [1]) - 1)
    line, *below = [line for line, count in filled.items() if count >= enough] or table.head
    has_numbers = any(cell[:1].isdigit() or _is_number(cell) for cell in table.head[line])
    for at, cell in enumerate(table.head[line]):
        under = [text for later in below for text in table.head[later][at : at + 1] if text]
        above_digits = 2 * len(list(filter(_has_digit, under))) > len(under)
        is_usual = any(plain(cell) in names.usual.split() for names in wanted.roles.values())
        is_word = cell and not has_numbers and (not _has_digit(cell) or all(map(_is_number, under)))
        if (is_usual and not has_numbers) or (above_digits and (is_word or (is_usual and at == 0))):
            return line
    return None


def find_columns(table: Table, header_line: int | None, wanted: Wanted, order: Sequence[str], fit: Fit) -> Columns:
    """Names that were given hold, then an order that was given, and then the header, or else the usual `order`."""
    names = [] if header_line is None else table.head[header_line]
    widths = [len(cells) for cells in table.head.values() if len(cells) > 1] or [1]
    width = max(len(names) or mode(widths), min(len(wanted.order or ()), max(widths)))
    order = wanted.order or ([] if names else order)
    places = {role: at for at, role in enumerate(order[:width]) if role not in (IGNORED, *wanted.given)}
    for role in dict.fromkeys([*wanted.given, *([] if order else wanted.roles)]):
        worth = {at: share for at, share in wanted.candidates(role, names).items() if at not in places.values()}
        if len(worth) > 1 or LIKELY in worth.values():
            fits = {at: worth[at] * fit(role, names[at], table.sample(at, header_line or 0)) for at in worth}
            fits = {at: score for at, score in fits.items() if worth[at] == 1 or score >= LIKELY / 2}
            worth = {at: score for at, score in fits.items() if score >= _NEARLY * max(fits.values())}
        if worth:
            places[role] = place = next(iter(worth))
            if (twins := sum(plain(names[at]) == plain(names[place]) for at in worth)) > 1:
                raise InputError(f"{table.name} has {twins} columns named {names[place]!r}: rename one")

    needed = dict.fromkeys([*wanted.required, *(role for role, name in wanted.given.items() if name != IGNORED)])
    if missing := [repr(wanted.given[role]) if role in wanted.given else role for role in needed if role not in places]:
        cells = names or next(iter(table.head.values()))
        remedy = wanted.remedy if len(cells) > 1 else "separate columns by commas, semicolons, tabs, spaces, | or ::"
        if 2 * len(list(filter(_is_number, names))) > len(names):
            remedy = "if each movie has a column, save a row for each user and movie instead"
        shown = f"{'the header' if names else 'the row'} {shorten(', '.join(cells), 300)}"
        raise InputError(f"{table.name}: found no {' or '.join(missing)} column in {shown}; {remedy}")
    return Columns(places, width, names, header_line or 0)


def describe(columns: Columns, roles: Mapping[str, Names]) -> str:
    """For the summary: what these roles were read from, and what was left."""
    names = [*map(shorten, columns.names), *(f"column {at + 1}" for at in range(len(columns.names), columns.width))]
    read = ", ".join(f"{role} from {names[columns.places[role]]}" for role in roles if role in columns.places)
    left = [name for at, name in enumerate(names) if at not in columns.places.values() and name != "''"]
    ignored = f"; ignored {', '.join(left[:8])}{', ...' * (len(left) > 8)}" if left else ""
    above = f"; header on line {columns.header_line}" if columns.header_line > 1 else ""
    return f"{'' if columns.names else 'no header; '}{read}{ignored}{above}"

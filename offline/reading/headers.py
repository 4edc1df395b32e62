"""Finding a table's columns: by their names and values where it has a header, and else by their order."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import dropwhile
from statistics import mode
from typing import NamedTuple

import polars as pl

from offline.reading.names import IGNORED, LIKELY, Names, plain
from offline.reading.table import Columns, Table
from offline.reading.values import as_text, is_empty, shorten
from reelkin.base.errors import InputError

Fit = Callable[[str, str, pl.Series], float]  # from 0 to 1, how well a role suits a column's name and some of its cells

_NEARLY = 0.8  # of columns that fit nearly as well as the best, the one with the most usual name is taken
_NUMBERED = re.compile(r"([a-zA-Z_ ]*)(\d{1,3})")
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


def counted_header(table: Table) -> list[str] | None:
    """If the first row only numbers the columns, as in 0,1,2 or V1,V2,V3: a `-` for each unnamed one ahead of them."""
    cells = next(iter(table.head.values()))
    if not (found := [_NUMBERED.fullmatch(cell) for cell in dropwhile(lambda cell: not cell, cells)]) or None in found:
        return None
    words, numbers = {match[1] for match in found if match}, [int(match[2]) for match in found if match]
    # User 1 may well give movie 2 three stars, but not at the time 4.
    starts = (0, 1) if words != {""} or len(numbers) > 3 else (0,)
    counts = len(words) == 1 and any(numbers == list(range(start, start + len(numbers))) for start in starts)
    return [IGNORED] * (len(cells) - len(numbers)) if counts and len(numbers) > 1 and len(table.first) > 1 else None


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
    if counted_header(table) is not None:
        return next(iter(table.head))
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


def header_names(table: Table, header_line: int | None) -> list[str]:
    return [] if header_line is None or counted_header(table) is not None else table.head[header_line]


def find_columns(table: Table, header_line: int | None, wanted: Wanted, order: Sequence[str], fit: Fit) -> Columns:
    """Names that were given hold, then an order that was given, and then the header, or else the usual `order`."""
    names = header_names(table, header_line)
    widths = [len(cells) for cells in table.head.values() if len(cells) > 1] or [1]
    width = max(len(names) or mode(widths), min(len(wanted.order or ()), max(widths)))
    order = wanted.order or ([] if names else [*(counted_header(table) or ()), *order])
    places = {role: at for at, role in enumerate(order[:width]) if role not in (IGNORED, *wanted.given)}
    for role in dict.fromkeys([*wanted.given, *([] if order else wanted.roles)]):
        worth = {at: share for at, share in wanted.candidates(role, names).items() if at not in places.values()}
        claims = list(worth)
        if len(worth) > 1 or LIKELY in worth.values():
            samples = {at: table.sample(at, header_line or 0) for at in worth}
            claims = _claims(worth, {at: fit(role, names[at], cells) for at, cells in samples.items()}, samples)
        if claims:
            places[role] = claims[0]
            _check_sure(table.name, role, wanted.roles[role], [names[at] for at in claims])

    needed = dict.fromkeys([*wanted.required, *(role for role, name in wanted.given.items() if name != IGNORED)])
    if missing := [repr(wanted.given[role]) if role in wanted.given else role for role in needed if role not in places]:
        cells = names or next(iter(table.head.values()))
        remedy = wanted.remedy if len(cells) > 1 else "separate columns by commas, semicolons, tabs, spaces, | or ::"
        if 2 * len(list(filter(_is_number, names))) > len(names):
            remedy = "if each movie has a column, save a row for each user and movie instead"
        shown = f"{'the header' if names else 'the row'} {shorten(', '.join(cells), 300)}"
        raise InputError(f"{table.name}: found no {' or '.join(missing)} column in {shown}; {remedy}")
    return Columns(places, width, names, header_line or 0)


def _claims(worth: dict[int, float], fits: dict[int, float], samples: dict[int, pl.Series]) -> list[int]:
    """The columns that fit about best, the most usual name first; then any with a better name and other values."""
    scores = {at: worth[at] * fit for at, fit in fits.items() if worth[at] == 1 or fit >= 0.5}
    best = [at for at, score in scores.items() if score >= _NEARLY * max(scores.values())]
    return best + [
        at for at in scores if at not in best and worth[at] > worth[best[0]] and not is_empty(samples[at]).all()
    ]


def _check_sure(table: str, role: str, names: Names, claims: list[str]) -> None:
    if (twins := list(map(plain, claims)).count(plain(claims[0]))) > 1:
        raise InputError(f"{table} has {twins} columns named {claims[0]!r}: rename one")
    if claims[1:] and not re.match(names.sure, plain(claims[0])):
        either = " or ".join(map(shorten, claims[:4]))
        raise InputError(f"{table}: the {role} may be in {either}: name it with --{role}-column, or give - for none")


def passed_over(table: Table, columns: Columns, wanted: Wanted) -> Iterator[str]:
    """For the summary: each column that has a role's name and was not read, with one of its cells."""
    for role in (role for role in wanted.roles if role not in wanted.given and not wanted.order):
        for at in wanted.candidates(role, columns.names):
            is_missed = role not in columns.places or plain(columns.names[at]) == role
            if is_missed and at not in columns.places.values():
                cells = as_text(table.sample(at, columns.header_line))
                for cell in cells.filter(~is_empty(cells)).head(1):
                    yield f"no {role} was read from {shorten(columns.names[at])}, which holds such as {shorten(cell)}"


def describe(columns: Columns, roles: Mapping[str, Names]) -> str:
    """For the summary: what these roles were read from, and what was left."""
    names = [*map(shorten, columns.names), *(f"column {at + 1}" for at in range(len(columns.names), columns.width))]
    read = ", ".join(f"{role} from {names[columns.places[role]]}" for role in roles if role in columns.places)
    left = [name for at, name in enumerate(names) if at not in columns.places.values() and name != "''"]
    ignored = f"; ignored {', '.join(left[:8])}{', ...' * (len(left) > 8)}" if left else ""
    above = f"; header on line {columns.header_line}" if columns.header_line > 1 else ""
    return f"{'' if columns.names else 'no header; '}{read}{ignored}{above}"

"""What a list may hold."""

import math
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import orjson

from reelkin.base.errors import FieldError, InputError
from reelkin.catalog.movie import FILTERED_FIELDS, Scalar
from reelkin.catalog.values import NOUNS, AttributeKind, fits, kind_of, magnitude

MAX_CONDITIONS = 50
MAX_OPERANDS = 1000  # in all the conditions together

BOUNDS = {"lt": np.less, "lte": np.less_equal, "gt": np.greater, "gte": np.greater_equal}
OPERATORS = ("in", "not", "all", "exists", *BOUNDS)
EITHER = "$or"
NOW = "now"  # as a bound: the moment at which the filter is applied


class Condition(NamedTuple):
    """A test of one attribute or, under the name `EITHER`, a choice of `branches`.

    A movie with no value meets no condition but `exists: false`, since its gap could hide anything.
    """

    name: str
    operator: str
    operands: Sequence[Scalar]  # one for a bound and for `exists`
    branches: Sequence[Sequence["Condition"]] = ()

    def check(self, kind: AttributeKind) -> None:
        """Refuse a condition that can't be meant for an attribute of this kind."""
        if self.operator != "exists" and not all(fits(kind_of(operand), kind) for operand in self.operands):
            raise FieldError("where", f"{self.name!r} holds {NOUNS[kind]}, and can be compared with nothing else")
        # The alphabet would put NC-17 below PG.
        if self.operator in BOUNDS and self.operands[0] != NOW and math.isnan(magnitude(self.operands[0])):
            takes = 'only numbers and dates, such as 2024-05-01 or "now"'
            raise FieldError("where", f"{self.operator!r} on {self.name!r} takes {takes}")


class Scope(Enum):
    """Which of the catalog's shows and films there are to choose from."""

    RELEASED = auto()
    UPCOMING = auto()
    ANY = auto()


class Filters(NamedTuple):
    """A movie passes if it meets all of them."""

    genres: Sequence[str] = ()  # any of these
    year_from: int | None = None
    year_to: int | None = None
    exclude: Sequence[str] = ()
    only: Sequence[str] | None = None
    where: Sequence[Condition] = ()
    scope: Scope = Scope.RELEASED

    def conditions(self) -> list[Condition]:
        conditions = list(self.where)
        if self.genres:
            conditions.append(Condition("genres", "in", self.genres))
        if self.year_from is not None:
            conditions.append(Condition("year", "gte", [self.year_from]))
        if self.year_to is not None:
            conditions.append(Condition("year", "lte", [self.year_to]))
        return conditions

    def narrowed(self, where: Sequence[Condition]) -> "Filters":
        return self._replace(where=(*self.where, *where)) if where else self


NO_FILTERS = Filters()

Visible = Container[str] | None  # the attributes that a caller may know of; None for all


def is_visible(name: str, visible: Visible) -> bool:
    return visible is None or name in visible or name in FILTERED_FIELDS


def on_attributes(where: Iterable[Condition]) -> Iterator[Condition]:
    """Every test of an attribute, at any depth."""
    for condition in where:
        if condition.name != EITHER:
            yield condition
        for branch in condition.branches:
            yield from on_attributes(branch)


def read_where(source: str, *texts: str | None) -> list[Condition]:
    """From the JSON text of a setting or an option, which `source` names."""
    try:
        return parse_where(*(orjson.loads(text) for text in texts if text is not None))
    except (orjson.JSONDecodeError, InputError) as error:
        raise InputError(f"{source} can't be used: {error}") from None


def parse_where(*objects: Any) -> list[Condition]:
    """From parsed JSON, such as `{"regions": "DE", "runtime": {"lte": 100}}`."""
    if any(islice(_names(objects), MAX_CONDITIONS, None)):
        raise InputError(f"it can name at most {MAX_CONDITIONS} attributes")
    conditions = [condition for where in objects for condition in _parsed(where)]
    if sum(len(condition.operands) for condition in on_attributes(conditions)) > MAX_OPERANDS:
        raise InputError(f"it can hold at most {MAX_OPERANDS:,} values")
    return conditions


def _names(objects: Iterable[Any]) -> Iterator[bool]:
    """True for each name and each empty object, lazily, so that a huge or deep `where` is quick to refuse."""
    for where in objects:
        if not isinstance(where, dict):
            raise InputError('it should be a JSON object, such as {"year": {"gte": 1990}}')
        yield from (True for _ in where or [None])
        if not isinstance(branches := where.get(EITHER, []), list):
            raise InputError(f'{EITHER!r} takes an array of objects, such as [{{"year": 1999}}, {{"genres": "War"}}]')
        yield from _names(branches)


def _parsed(where: dict[str, Any]) -> Iterator[Condition]:
    for name, test in where.items():
        if name == EITHER:
            yield Condition(EITHER, "in", (), [list(_parsed(branch)) for branch in test])
        elif isinstance(test, list):
            raise InputError(f'the condition on {name!r} is an array; for any of its values, write {{"in": [...]}}')
        elif test == {}:
            raise InputError(f"the condition on {name!r} has no operator")
        else:
            for operator, given in test.items() if isinstance(test, dict) else [("in", test)]:
                yield from _conditions(name, operator, given)


def _conditions(name: str, operator: str, given: Any) -> Iterator[Condition]:
    if operator not in OPERATORS:
        raise InputError(f"{operator!r} is not an operator; use {', '.join(OPERATORS)}")
    if operator == "exists" and not isinstance(given, bool):
        raise InputError(f"'exists' on {name!r} takes true or false")
    operands = given[: MAX_OPERANDS + 1] if isinstance(given, list) and operator not in BOUNDS else [given]
    if not all(map(_is_scalar, operands)):
        raise InputError(f"a value in the condition on {name!r} is not text, a number, true or false")
    if operator == "all" and operands:
        yield from (Condition(name, "in", [operand]) for operand in operands)
    elif operator == "all":
        raise InputError(f"'all' on {name!r} has no values")
    else:
        yield Condition(name, operator, operands)


def _is_scalar(operand: object) -> bool:
    return isinstance(operand, str) or (isinstance(operand, (int, float)) and abs(operand) <= sys.float_info.max)

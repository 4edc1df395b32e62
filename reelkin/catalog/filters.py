"""What a list may hold."""

import math
import sys
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from reelkin.base.errors import FieldError, InputError
from reelkin.catalog.movie import FILTERED_FIELDS, Scalar
from reelkin.catalog.values import NOUNS, AttributeKind, fits, kind_of, magnitude

MAX_CONDITIONS = 50
MAX_OPERANDS = 1000  # in all the conditions together

BOUNDS = {"lt": np.less, "lte": np.less_equal, "gt": np.greater, "gte": np.greater_equal}
OPERATORS = ("in", "not", *BOUNDS)


class Condition(NamedTuple):
    """A movie with no value for `name` meets no condition on it."""

    name: str
    operator: str
    operands: Sequence[Scalar]  # one for a bound

    def check(self, kind: AttributeKind) -> None:
        """Refuse a condition that can't be meant for an attribute of this kind."""
        if not all(fits(kind_of(operand), kind) for operand in self.operands):
            raise FieldError("where", f"{self.name!r} holds {NOUNS[kind]}, and can be compared with nothing else")
        # The alphabet would put NC-17 below PG.
        if self.operator in BOUNDS and math.isnan(magnitude(self.operands[0])):
            raise FieldError("where", f"{self.operator!r} on {self.name!r} takes only numbers and dates, as 2024-05-01")


class Filters(NamedTuple):
    """A movie passes if it meets all of them."""

    genres: Sequence[str] = ()  # any of these
    year_from: int | None = None
    year_to: int | None = None
    exclude: Sequence[str] = ()
    only: Sequence[str] | None = None
    where: Sequence[Condition] = ()

    def conditions(self) -> list[Condition]:
        conditions = list(self.where)
        if self.genres:
            conditions.append(Condition("genres", "in", self.genres))
        if self.year_from is not None:
            conditions.append(Condition("year", "gte", [self.year_from]))
        if self.year_to is not None:
            conditions.append(Condition("year", "lte", [self.year_to]))
        return conditions


NO_FILTERS = Filters()

Visible = Container[str] | None  # the attributes that a caller may know of; None for all


def is_visible(name: str, visible: Visible) -> bool:
    return visible is None or name in visible or name in FILTERED_FIELDS


def parse_where(*objects: Any) -> list[Condition]:
    """From parsed JSON, such as `{"regions": "DE", "runtime": {"lte": 100}}`."""
    if not all(isinstance(where, dict) for where in objects):
        raise InputError('it should be a JSON object, such as {"year": {"gte": 1990}}')
    if sum(map(len, objects)) > MAX_CONDITIONS:
        raise InputError(f"it can name at most {MAX_CONDITIONS} attributes")
    conditions = [found for where in objects for name, test in where.items() for found in _conditions(name, test)]
    if sum(len(condition.operands) for condition in conditions) > MAX_OPERANDS:
        raise InputError(f"it can hold at most {MAX_OPERANDS:,} values")
    return conditions


def _conditions(name: str, test: Any) -> Iterator[Condition]:
    if isinstance(test, list):
        raise InputError(f'the condition on {name!r} is an array; for any of its values, write {{"in": [...]}}')
    if test == {}:
        raise InputError(f"the condition on {name!r} has no operator")
    for operator, given in test.items() if isinstance(test, dict) else [("in", test)]:
        if operator not in OPERATORS:
            raise InputError(f"{operator!r} is not an operator; use {', '.join(OPERATORS)}")
        operands = given if isinstance(given, list) and operator not in BOUNDS else [given]
        if not all(map(_is_scalar, operands)):
            raise InputError(f"a value in the condition on {name!r} is not text, a number, true or false")
        yield Condition(name, operator, operands)


def _is_scalar(operand: object) -> bool:
    return isinstance(operand, str) or (isinstance(operand, (int, float)) and abs(operand) <= sys.float_info.max)

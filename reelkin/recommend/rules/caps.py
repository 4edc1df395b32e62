"""No more than so many movies that share a value, in any ten places."""

from collections.abc import Callable, Collection, Hashable, Mapping
from itertools import chain

from reelkin.base.arrays import Mask, Rows
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.values import labels_of
from reelkin.models.content.details import Details
from reelkin.recommend.picks import Order, Picks
from reelkin.recommend.rules.pins import PIN

SERIES = "series"

Values = Callable[[Rows], list[Collection[Hashable]]]  # of each of these movies
_Value = tuple[int, Hashable]  # with the position of its attribute

_PLACES = 10
DEEPEST = 2_000  # movies of an order that are looked at


def capped(order: Order, catalog: LiveCatalog, details: Details | None, limits: Mapping[str, int]) -> Order:
    """Each place goes to the first movie that fits. Where none does, the list ends. A pin always fits, and counts."""
    readers = [(_values(catalog, details, name), most) for name, most in limits.items()]

    def spaced(count: int, allowed: Mask) -> Picks:
        picks = order(count, allowed)
        if all(_repeats(read(picks.movies)) < most for read, most in readers):  # as in most lists
            return picks
        depth = min(count + _PLACES, DEEPEST)
        while True:
            picks = order(depth, allowed)
            places = _fitting(picks, readers, count)
            if len(places) == count or len(picks.movies) < depth or depth == DEEPEST:
                return picks.take(places).descending()
            depth = min(4 * depth, DEEPEST)

    return spaced


def _repeats(values: list[Collection[Hashable]]) -> int:
    return sum(map(len, values)) - len(set(chain.from_iterable(values)))


def _fitting(picks: Picks, readers: list[tuple[Values, int]], count: int) -> list[int]:
    values: list[list[_Value]] = [[] for _ in picks.movies]
    for at, (read, _) in enumerate(readers):
        for own, found in zip(values, read(picks.movies), strict=True):
            own += [(at, value) for value in found] if found else ()
    waiting, places, shown = list(range(len(values))), list[int](), dict[_Value, list[int]]()

    def is_full(value: _Value) -> bool:
        earlier, most = shown.get(value, ()), readers[value[0]][1]
        return len(earlier) >= most and earlier[-most] > len(places) - _PLACES

    def fits(place: int) -> bool:
        return not any(map(is_full, values[place])) or picks.sources[place] == PIN

    while len(places) < count and (place := next(filter(fits, waiting), None)) is not None:
        waiting.remove(place)
        for value in values[place]:
            shown.setdefault(value, []).append(len(places))
        places.append(place)
    return places


def _values(catalog: LiveCatalog, details: Details | None, name: str) -> Values:
    """Where the catalog names no series, the titles tell: `Toy Story 2` is of one series with `Toy Story`."""
    if name != SERIES or SERIES in catalog.kinds():
        return lambda rows: [_labels(catalog, row, name) for row in rows.tolist()]
    if details is None:
        return lambda rows: [()] * len(rows)
    return lambda rows: [(code,) if code >= 0 else () for code in details.series.take(rows, mode="clip").tolist()]


def _labels(catalog: LiveCatalog, row: int, name: str) -> set[str]:
    return {label.casefold() for label in labels_of(catalog.value(row, name))}

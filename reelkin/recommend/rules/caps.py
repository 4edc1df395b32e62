"""No more than so many movies that share a value, in any ten places."""

from collections.abc import Callable, Collection, Hashable, Mapping

from reelkin.base.arrays import Mask
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.values import labels_of
from reelkin.models.content.details import Details
from reelkin.recommend.picks import Order, Picks
from reelkin.recommend.rules.pins import PIN

SERIES = "series"

Values = Callable[[int], Collection[Hashable]]  # of a movie row
_Value = tuple[int, Hashable]  # with the position of its attribute

_PLACES = 10
_DEEPEST = 2_000  # movies of an order that are looked at


def capped(order: Order, catalog: LiveCatalog, details: Details | None, limits: Mapping[str, int]) -> Order:
    """Each place goes to the first movie that fits. Where none does, the list ends. A pin always fits, and counts."""
    readers = [(_values(catalog, details, name), most) for name, most in limits.items()]

    def spaced(count: int, allowed: Mask) -> Picks:
        depth = min(count + _PLACES, _DEEPEST)
        while True:
            picks = order(depth, allowed)
            places = _fitting(picks, readers, count)
            if len(places) == count or len(picks.movies) < depth or depth == _DEEPEST:
                return picks.take(places).descending()
            depth = min(4 * depth, _DEEPEST)

    return spaced


def _fitting(picks: Picks, readers: list[tuple[Values, int]], count: int) -> list[int]:
    movies, values = picks.movies.tolist(), dict[int, list[_Value]]()
    waiting, places, shown = list(range(len(movies))), list[int](), dict[_Value, list[int]]()

    def is_full(value: _Value) -> bool:
        earlier, most = shown.get(value, ()), readers[value[0]][1]
        return len(earlier) >= most and earlier[-most] > len(places) - _PLACES

    def fits(place: int) -> bool:
        if place not in values:
            values[place] = [(at, value) for at, (read, _) in enumerate(readers) for value in read(movies[place])]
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
        return lambda row: {label.casefold() for label in labels_of(catalog.movie(row, [name]).value(name))}
    if details is None:
        return lambda _row: ()
    return lambda row: [code] if (code := details.series.item(min(row, len(details)))) >= 0 else ()

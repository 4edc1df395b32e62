"""From a movie's id to its row and back, the movies added live included."""

from reelkin.base.ids import IdMap

UNKNOWN = -1  # in place of the row of a movie that has none

_REMEMBERED = 32_768


class MovieRows(dict[str, int]):
    """`rows[id]` is the row, or UNKNOWN. Only the ids in use are remembered, so that a look-up costs what a dict's does
    without a Python object for every movie.
    """

    def __init__(self, built: IdMap) -> None:
        self._built = built
        self._added_ids: list[str] = []
        self._added_rows: dict[str, int] = {}
        self.count = len(built)

    def __missing__(self, movie: str) -> int:
        row = self._built.row(movie)
        if row is None:
            return self._added_rows.get(movie, UNKNOWN)
        if len(self) >= _REMEMBERED:
            self.clear()
        self[movie] = row
        return row

    def id(self, row: int) -> str:
        return self._built[row] if row < len(self._built) else self._added_ids[row - len(self._built)]

    def add(self, movie: str) -> int:
        """In an order that leaves a reader on another thread no row without an id."""
        self._added_ids.append(movie)
        self.count += 1
        self._added_rows[movie] = self.count - 1
        return self.count - 1

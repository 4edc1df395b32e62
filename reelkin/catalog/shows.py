"""Which entries of a catalog are episodes, of which show, and in what order."""

import math
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Mask, Offsets, Rows, Sums, offsets_of
from reelkin.catalog.columns import Catalog
from reelkin.catalog.movie import EPISODE, PARENT, SEASON
from reelkin.catalog.postings import LivePostings

NO_SHOW = -1

_NUMBER = re.compile(r"(?:^-)?\d+(?:\.\d+)?")


def _number(label: str) -> float | None:
    """The last one that it holds, so that `02`, `E2` and `S01E02` are all 2."""
    return float(found[-1]) if (found := _NUMBER.findall(label)) else None


class Shows(NamedTuple):
    """The arrays are by movie row, and any row past their end is a film.

    Show s runs through `running[offsets[s]:offsets[s + 1]]`. A special, which has season 0 or no episode number,
    belongs to its show but is not in that running order.
    """

    parents: Rows  # an episode's show, or NO_SHOW
    is_episode: Mask  # also true of one whose show is not in the catalog
    seasons: Sums  # NaN for none
    numbers: Sums
    offsets: Offsets
    running: Rows
    positions: Rows  # in `running`, or -1; one more entry answers for any later row

    @classmethod
    def of(cls, size: int, postings: Mapping[str, LivePostings], row_of: Callable[[str], int | None]) -> "Shows":
        """A `parent` that names no entry makes an episode only with a number, since tables write 0 for none."""

        def by_row(name: str, read: Callable[[str], float | None], missing: float) -> Sums:
            values = np.full(size, missing, np.float64)
            if name in postings:
                rows, codes, labels = postings[name].labelled()
                values[rows] = np.array(list(map(read, labels)), np.float64)[codes]
            return values

        named, numbers = by_row(PARENT, row_of, math.inf), by_row(EPISODE, _number, math.nan)  # NaN: no such entry
        seasons = by_row(SEASON, lambda label: _number(label) or 0, math.nan)
        parents = np.where((named < size) & (named != np.arange(size)), named, NO_SHOW).astype(np.int32)
        above = np.where(parents == NO_SHOW, NO_SHOW, parents[parents])
        parents = np.where(above == NO_SHOW, parents, above)  # past an entry for the season

        running = np.flatnonzero((parents != NO_SHOW) & (numbers >= 0) & ~(seasons <= 0)).astype(np.int32)
        running = running[np.lexsort((numbers[running], np.nan_to_num(seasons[running], nan=1), parents[running]))]
        offsets = offsets_of(np.bincount(parents[running], minlength=size))
        positions = np.full(size + 1, -1, np.int32)
        positions[running] = np.arange(len(running))
        is_episode = (parents != NO_SHOW) | (np.isnan(named) & (numbers > 0))
        return cls(parents, is_episode, seasons, numbers, offsets, running, positions)

    def titles(self, rows: Rows) -> Rows:
        """The show of each episode, and any other row as it is."""
        parents = self.parents.take(rows, mode="clip")
        return np.where((parents == NO_SHOW) | (rows >= len(self.parents)), rows, parents)

    def title(self, row: int) -> int:
        return row if row >= len(self.parents) or (parent := self.parents.item(row)) == NO_SHOW else int(parent)

    def episodes(self, show: int) -> Rows:
        """In their running order. None for a film."""
        start, stop = self.offsets.take([show, show + 1], mode="clip").tolist()
        return self.running[start:stop]

    def places(self, rows: Rows) -> Rows:
        """They rise through a show's running order, and are -1 for a film or a special."""
        return self.positions.take(rows, mode="clip")

    def after(self, row: int) -> Rows:
        """The episodes that follow. None follow a film or a special."""
        if (place := self.positions.take(row, mode="clip")) < 0:
            return self.running[:0]
        return self.running[place + 1 : self.offsets[self.parents[row] + 1]]


NO_SHOWS = Shows.of(1, {}, lambda _movie: None)


def shows_of(catalog: Catalog) -> Shows:
    postings = {column.name: LivePostings(column.postings, len(catalog)) for column in catalog.attributes}
    return Shows.of(len(catalog), postings, catalog.ids.row) if PARENT in postings else NO_SHOWS

"""Keeping the movies of a series in order: nobody is sent to a sequel before the part that it follows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Offsets, Rows, Sums, offsets_of
from reelkin.base.selection import Ranked
from reelkin.catalog.live import LiveCatalog

_NONE = -1


class Series(NamedTuple):
    """Series s has the movies `parts[offsets[s]:offsets[s + 1]]`, by year. A movie with no year is in none."""

    codes: Rows  # by movie row, with one more entry for any later row
    offsets: Offsets
    parts: Rows
    years: Sums  # by movie row

    def in_order(self, ranked: Ranked, eligible: Callable[[list[int]], list[int]]) -> Ranked:
        """A series keeps the places that it won, with their scores, and fills them with its earliest eligible parts.

        So the list keeps its length, and stays the start of any longer one. Parts of one year keep their ranking.
        """
        codes = self.codes.take(ranked.movies, mode="clip").tolist()
        movies, waiting = ranked.movies.copy(), dict[int, list[int]]()
        for place, code in enumerate(codes):
            if code == _NONE:
                continue
            if code not in waiting:
                waiting[code] = eligible(self.parts[self.offsets.item(code) : self.offsets.item(code + 1)].tolist())
            parts, own = waiting[code], movies.item(place)
            if parts:
                is_next = own in parts and self.years.item(own) == self.years.item(parts[0])
                movies[place] = parts.pop(parts.index(own) if is_next else 0)
        return Ranked(movies, ranked.scores)


def series_of(catalog: LiveCatalog) -> Series | None:
    """From the `series` attribute, if any movie has it. A movie that names several is in one of them."""
    return catalog.derived(_index, "series", "year")


def _index(catalog: LiveCatalog) -> Series | None:
    rows, labels = catalog.labels("series")
    if not len(rows):
        return None
    years = catalog.years.copy()
    codes = np.full(len(years) + 1, _NONE, np.int32)
    codes[rows] = np.where(np.isnan(years[rows]), _NONE, labels)
    parts = np.flatnonzero(codes != _NONE).astype(np.int32)
    parts = parts[np.lexsort((years[parts], codes[parts]))]
    return Series(codes, offsets_of(np.bincount(codes[parts])), parts, years)

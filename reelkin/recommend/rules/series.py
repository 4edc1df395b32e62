"""Keeping the movies of a series in order: nobody is sent to a sequel before the part that it follows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import NO_ROWS, Mask, Offsets, Rows, offsets_of
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import RELEASE_DATE
from reelkin.catalog.releases import as_years
from reelkin.data.events import Kind
from reelkin.data.history import History
from reelkin.recommend.picks import Order, Picks, followed_by, without
from reelkin.recommend.rules.ratings import Test

_NONE = -1
_PENDING = np.isin(np.arange(max(Kind) + 1), [Kind.SAVED, Kind.STARTED])  # by kind


class Series(NamedTuple):
    """Series s has the movies `parts[offsets[s]:offsets[s + 1]]`, oldest first. One with no date or year is in none."""

    codes: Rows  # by movie row, with one more entry for any later row
    offsets: Offsets
    parts: Rows
    ranks: Offsets  # by movie row: by year, and then by release date

    def after(self, movie: int) -> Rows:
        """The later parts of its series."""
        if (code := self.codes.take(movie, mode="clip")) == _NONE:
            return NO_ROWS
        parts = self.parts[self.offsets[code] : self.offsets[code + 1]]
        return parts[np.flatnonzero(parts == movie).item() + 1 :]

    def in_order(self, picks: Picks, eligible: Callable[[list[int]], list[int]]) -> Picks:
        """A series keeps the places that it won, with their scores, and fills them with its earliest eligible parts.

        So the list keeps its length, and stays the start of any longer one. Parts of one date keep their ranking.
        """
        codes = self.codes.take(picks.movies, mode="clip").tolist()
        movies, waiting = picks.movies.copy(), dict[int, list[int]]()
        for place, code in enumerate(codes):
            if code == _NONE:
                continue
            if code not in waiting:
                waiting[code] = eligible(self.parts[self.offsets.item(code) : self.offsets.item(code + 1)].tolist())
            parts, own = waiting[code], movies.item(place)
            if parts:
                is_next = own in parts and self.ranks.item(own) == self.ranks.item(parts[0])
                movies[place] = parts.pop(parts.index(own) if is_next else 0)
        return Picks(movies, picks.scores, np.where(movies == picks.movies, picks.sources, "series"))


def in_series_order(order: Order, catalog: LiveCatalog, test: Test | None) -> Order:
    """With no movie ahead of an earlier one of its series that is allowed and passes the test."""
    if (series := series_of(catalog)) is None:
        return order

    def ordered(count: int, allowed: Mask) -> Picks:
        def eligible(parts: list[int]) -> list[int]:
            parts = [row for row in parts if row < len(allowed) and allowed.item(row)]
            return parts if test is None else list(np.compress(test(np.array(parts, np.int32)), parts).tolist())

        return series.in_order(order(count, allowed), eligible)

    return ordered


def waiting_last(order: Order, catalog: LiveCatalog, history: History) -> Order:
    """The parts after one that was only saved or started come last, since that one is in no list to go before them."""
    if (series := series_of(catalog)) is None or not len(pending := history.movies[_PENDING.take(history.kinds)]):
        return order
    later = np.concatenate([series.after(movie) for movie in pending.tolist()])
    return followed_by(lambda count, allowed: order(count, without(later, allowed)), order) if len(later) else order


def series_of(catalog: LiveCatalog) -> Series | None:
    """From the `series` attribute, if any movie has it. A movie that names several is in one of them."""
    return catalog.derived(_index, "series", "year", RELEASE_DATE)


def _index(catalog: LiveCatalog) -> Series | None:
    rows, labels = catalog.labels("series")
    if not len(rows):
        return None
    dates, years = as_years(catalog.numbers(RELEASE_DATE)), catalog.years
    years = np.where(np.isnan(years[: len(dates)]), np.floor(dates), years[: len(dates)])
    codes = np.full(len(years) + 1, _NONE, np.int32)
    codes[rows] = np.where(np.isnan(years[rows]), _NONE, labels)
    parts, ranks = np.flatnonzero(codes != _NONE).astype(np.int32), np.zeros(len(years), np.int64)
    moments = np.column_stack((years, np.fmax(dates, years)))[parts]
    ranks[parts] = np.unique(moments, axis=0, return_inverse=True)[1].ravel()
    parts = parts[np.lexsort((ranks[parts], codes[parts]))]
    return Series(codes, offsets_of(np.bincount(codes[parts])), parts, ranks)

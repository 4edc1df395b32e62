"""A home page: several lists for one viewer, with no movie twice."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, Mask, resized
from reelkin.catalog.filters import NO_FILTERS, Condition, Scope, is_visible
from reelkin.recommend.charts import Chart
from reelkin.recommend.lists import Lists
from reelkin.recommend.options import ListOptions, Result
from reelkin.recommend.picks import Order, Picks, without
from reelkin.recommend.rules.caps import SERIES
from reelkin.recommend.rules.pins import known_rows
from reelkin.recommend.rules.rotation import Choice, rotated
from reelkin.recommend.similar import has_likeness
from reelkin.recommend.tastes import Taste, site_genres
from reelkin.recommend.themes import Theme, hidden_gems, of_taste
from reelkin.recommend.viewing.rows import VIEWING_ROWS

RowKind = Literal[
    "for_you", "because", "taste", "discover", "trending", "new", "top_rated",
    "continue", "saved", "again", "upcoming", "chosen", "sorted",
]  # fmt: skip

HOME_ROTATION = 0.5

_USUAL: Sequence[RowKind] = ("for_you", "because", "taste", "trending", "discover", "taste", "new")
_FOR_A_NEWCOMER: Sequence[RowKind] = ("trending", "top_rated", "new")
_GENRE_ROWS = 2
USUAL_ROWS = len(_USUAL) + _GENRE_ROWS  # at most, but for `continue` and `saved`, which are short

_USUAL_CAPS = {SERIES: 2}
# What the page's rotation is multiplied by. A row whose order is its meaning, such as `new`, keeps that order.
_LOOSE = 8  # also for any row with a theme
_LOOSENESS = {"for_you": 1, "because": 2, "trending": 4, "top_rated": _LOOSE}
_ROTATING = 12  # of the latest likes, and of the clearest tastes, those that take turns to have a row
_FEWEST = 3  # movies in a taste's row
_ROW_ODDS = -1.0  # of a taste that is worth one
_CHART_TITLES = {"trending": "Trending", "new": "New", "top_rated": "Top rated"}


class RowRequest(NamedTuple):
    kind: RowKind
    options: ListOptions  # its filters apply on top of the page's
    title: str | None = None  # which may hold {movie} and {value}
    movie: int | None = None  # for a `because` row, in place of the next favorite
    genre: Taste | None = None  # the favorite that a usual row keeps to
    order: Order | None = None  # of a `sorted` row


class Row(NamedTuple):
    kind: RowKind
    title: str
    result: Result
    movie: int | None = None  # the one that a `because` row follows from
    taste: tuple[str, str] | None = None  # the attribute and the value that it keeps to


class HomePage:
    """Rows are filled in turn, each from what the page's filters allow, less the rows before it.

    Only the likes that those filters allow are named in a title, or choose a row.
    """

    def __init__(self, lists: Lists, page: ListOptions) -> None:
        self._lists, self._page = lists, page
        self._free = lists.passing(page.filters._replace(scope=Scope.ANY))
        self._likes, tastes = lists.nameable(page.filters)
        self._reserved = np.zeros(len(self._free), np.bool_)  # for the later rows that name them

        def in_turn(choices: Sequence[Choice], name: str) -> list[Choice]:
            return [*rotated(choices[:_ROTATING], page.rotation, page.seed + name), *choices[_ROTATING:]]

        genres = [taste for taste in tastes if taste.attribute == "genres"]
        clear = max(sum(taste.odds > _ROW_ODDS for taste in genres), 1)
        self._genres = in_turn(genres[:clear], "genres") + genres[clear:]
        others = [one for one in tastes if one.attribute != "genres" and one.odds > _ROW_ODDS and one.likes > 1]
        self._tastes = in_turn([taste for taste in others if is_visible(taste.attribute, page.visible)], "tastes")
        rated = self._likes.rated
        self._anchors = in_turn(np.flatnonzero(rated if rated.any() else ~rated).tolist(), "likes")

    def usual_rows(self) -> list[RowRequest]:
        """A newcomer gets charts and the site's genres. The page's pins lead the first row after `continue`."""
        lists, page = self._lists, self._page
        options = page._replace(
            filters=NO_FILTERS, pin=(), max_per=_USUAL_CAPS if page.max_per is None else page.max_per
        )
        first, *others = _USUAL if lists.is_personal else _FOR_A_NEWCOMER
        if page.rotation and len(self._tastes) == others.count("taste") > 0:  # one sits out, so that they change
            self._tastes.pop()
        genres = self._genres if lists.is_personal else site_genres(lists.model.details)
        return [
            RowRequest("continue", options),
            RowRequest(first, options._replace(pin=page.pin)),
            RowRequest("saved", options._replace(max_per=None)),
            *(RowRequest(kind, options) for kind in others),
            *(RowRequest(first, options, genre=genre) for genre in genres[:_GENRE_ROWS]),
        ]

    def rows(self, requests: Sequence[RowRequest]) -> list[Row | None]:
        """None for each that would be empty. The rows that have a theme share one scoring."""
        for request in requests:
            self._reserve(request, True)
        if conditions := self._page.filters.conditions():
            requests = [_narrowed(request, conditions) for request in requests]
        themes = list(map(self._theme, requests))
        shortlist = self._lists.shortlist([theme.movies for theme in themes if theme])
        return [self._fill(request, theme, shortlist) for request, theme in zip(requests, themes, strict=True)]

    def _reserve(self, request: RowRequest, reserved: bool) -> None:
        """Keeps what a row pins or chooses out of the rows before it."""
        if named := _named(request):
            self._reserved.put(known_rows(self._lists.catalog, named), reserved, mode="clip")

    def _theme(self, request: RowRequest) -> Theme | None:
        """Each call for a `taste` row gives the next taste that has enough movies."""
        if request.kind not in ("discover", "taste") and request.genre is None:
            return None
        lists = self._lists
        allowed = self._free & resized(lists.allowed(request.options), len(self._free))
        if request.genre:
            return of_taste(lists, request.genre, allowed)
        if request.kind == "discover":
            return hidden_gems(lists, allowed)
        while self._tastes:
            theme = of_taste(lists, self._tastes.pop(0), allowed)
            if theme and np.count_nonzero(theme.movies) >= min(request.options.n, _FEWEST):
                return theme
        return None

    def _fill(self, request: RowRequest, theme: Theme | None, shortlist: Order) -> Row | None:
        self._reserve(request, False)
        row = self._row(request, theme, shortlist)
        # Earlier rows may have left a taste too few movies.
        while request.kind == "taste" and row and len(row.result.movies) < min(request.options.n, _FEWEST):
            theme = self._theme(request)
            row = theme and self._row(request, theme, self._lists.shortlist([theme.movies]))
        if row is None or not len(movies := row.result.movies):
            return None
        catalog = self._lists.catalog
        self._free = without(movies if row.result.progress is None else catalog.shows.titles(movies), self._free)
        name = "" if row.movie is None else catalog.movie(row.movie, ()).title or catalog.id(row.movie)
        value, parts = row.taste[1] if row.taste else "", (request.title or row.title).split("{movie}")
        return Row(row.kind, name.join([part.replace("{value}", value) for part in parts]), *row[2:])

    def _row(self, request: RowRequest, theme: Theme | None, shortlist: Order) -> Row | None:
        lists, kind = self._lists, request.kind
        if theme is None and (request.genre or kind == "taste"):
            return None
        within = self._free if kind == "continue" else self._free > self._reserved
        if theme:
            within = within & theme.movies
        rotation = request.options.rotation * (_LOOSE if theme else _LOOSENESS.get(kind, 0))
        options = request.options._replace(within=within, pin=_named(request), rotation=rotation)
        if theme and theme.taste and not lists.is_personal:
            return Row(kind, theme.title, lists.chart(Chart.TRENDING, options), taste=theme.taste)
        if theme:
            return Row(kind, theme.title, lists.among(options, shortlist, theme.taste), taste=theme.taste)
        if kind in VIEWING_ROWS:
            title, make = VIEWING_ROWS[kind]
            return None if (result := make(lists, options)) is None else Row(kind, title, result)
        if kind == "for_you":
            return Row(kind, "Top picks for you" if lists.is_personal else "Top picks", lists.personal(options))
        if kind == "because":
            return self._because(request.movie, options)
        if kind == "chosen":  # all of them are pinned
            return Row(kind, "Our picks", lists.sorted(_nothing, options._replace(max_per=None)))
        if request.order is not None:
            unsunk = Lists(lists.model, lists.catalog, lists.viewer._replace(passed_over=None))
            return Row(kind, "More to watch", unsunk.sorted(request.order, options))
        return Row(kind, _CHART_TITLES[kind], lists.chart(Chart(kind), options))

    def _because(self, movie: int | None, options: ListOptions) -> Row | None:
        """It follows only from a movie that the row's filters allow."""
        lists, title = self._lists, "More like {movie}"
        if movie is None:
            likes, nameable = self._likes.movies, lists.may_name(self._likes.movies, options.filters)
            at = next((at for at in self._anchors if nameable[at] and has_likeness(lists.model, likes.item(at))), None)
            if at is None:
                return None
            self._anchors.remove(at)
            movie, title = likes.item(at), f"Because you {'liked' if self._likes.rated[at] else 'watched'} {{movie}}"
        elif not (has_likeness(lists.model, movie) and lists.may_name(np.array([movie], np.int32), options.filters)[0]):
            return None
        return Row("because", title, lists.similar(movie, options, in_order=True), movie)


def _narrowed(request: RowRequest, where: Sequence[Condition]) -> RowRequest:
    return request._replace(options=request.options._replace(filters=request.options.filters.narrowed(where)))


def _named(request: RowRequest) -> Sequence[str]:
    """The movies that a row puts first."""
    pins = request.options.pin
    return [*pins, *(request.options.filters.only or ())] if request.kind == "chosen" else pins


def _nothing(_count: int, _allowed: Mask) -> Picks:
    return Picks.of(*NO_ENTRIES, "")

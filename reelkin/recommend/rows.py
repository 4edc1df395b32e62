"""A home page: several lists for one viewer, with no movie twice."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from reelkin.base.arrays import NO_ROWS, Mask
from reelkin.base.selection import Ranked
from reelkin.catalog.filters import NO_FILTERS, Filters
from reelkin.catalog.live import LiveCatalog
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend import lists
from reelkin.recommend.charts import Chart, chart
from reelkin.recommend.explain import Explanation, Reason
from reelkin.recommend.lists import ListOptions
from reelkin.recommend.rank import is_personal
from reelkin.recommend.similar import has_likeness, similar_movies
from reelkin.recommend.taste import Favorites, favorites, genres_of

RowKind = Literal["for_you", "because", "trending", "new", "top_rated"]

USUAL_ROWS = 6  # at most

_GENRE_ROWS = 2

_CHARTS: dict[RowKind, tuple[str, Reason]] = {
    "trending": ("Trending", Reason.TRENDING),
    "new": ("New", Reason.NEW),
    "top_rated": ("Top rated", Reason.POPULAR),
}


class RowRequest(NamedTuple):
    kind: RowKind
    options: ListOptions  # its filters apply on top of the page's
    title: str | None = None
    explain: bool = False
    movie: int | None = None  # for a `because` row, in place of the next favorite
    genre: str | None = None  # the favorite that the filters keep to, in a row that the page chose


class Row(NamedTuple):
    title: str
    ranked: Ranked  # the first `offset + n`
    explanations: list[Explanation] | None
    movie: int | None = None  # the one that a `because` row follows from


class HomePage:
    """Rows are filled in turn, each from what the filters allow, less the history and the rows before it."""

    def __init__(self, model: Model, catalog: LiveCatalog, viewer: Viewer, filters: Filters = NO_FILTERS) -> None:
        self._model, self._catalog, self._viewer = model, catalog, viewer
        self._allowed = catalog.allowed(filters)
        self._free = lists.without(viewer.history.movies, self._allowed, catalog)
        self.is_personal = is_personal(model, viewer)

    def usual_rows(self, options: ListOptions, explain: bool = False) -> list[RowRequest]:
        """Top picks, a `because`, trending, new and favorite genres. A newcomer gets charts and the site's genres."""
        kinds: Sequence[RowKind] = ("for_you", "because", "trending", "new")
        genres, movies = genres_of(self._catalog, self._model.data.ratings), self._favorites.movies
        if not self.is_personal:
            kinds, movies = ("trending", "top_rated", "new"), NO_ROWS
        rows = [RowRequest(kind, options, None, explain) for kind in kinds]
        for name in (genres.names[genre] for genre in genres.favored(movies, _GENRE_ROWS)):
            title = f"{name} for you" if len(movies) else f"Popular in {name}"
            rows.append(RowRequest(kinds[0], options._replace(filters=Filters([name])), title, explain, genre=name))
        return rows

    def fill(self, request: RowRequest) -> Row | None:
        """None if the row would be empty."""
        allowed = lists.narrowed(self._free, self._catalog, request.options.filters)
        make = {"for_you": self._for_you, "because": self._because}.get(request.kind, self._chart)
        row = make(request, allowed)
        if row is None or len(row.ranked.movies) <= request.options.offset:
            return None
        self._free.put(row.ranked.movies[request.options.offset :], False)
        return row._replace(title=request.title) if request.title else row

    def _for_you(self, request: RowRequest, allowed: Mask) -> Row:
        asking = self._model, self._catalog, self._viewer, request.options._replace(filters=NO_FILTERS)
        ranked = lists.personal_list(*asking, allowed)
        explanations = lists.explain_personal(*asking, ranked, allowed) if request.explain else None
        return Row("Top picks for you" if self.is_personal else "Top picks", ranked, explanations)

    def _because(self, request: RowRequest, allowed: Mask) -> Row | None:
        model, catalog, viewer, options = self._model, self._catalog, self._viewer, request.options
        movie = next(self._anchors, None) if request.movie is None else request.movie
        if movie is None or not has_likeness(model, movie):
            return None
        test = lists.rated_at_least(options.min_rating, model, viewer)
        ranked = lists.best(partial(similar_movies, model, movie), catalog, options, allowed, test)
        ranked = lists.in_series_order(ranked, catalog, np.array([movie], np.int32), allowed, test)
        explanations = lists.explain_as(movie, model, viewer, options, ranked) if request.explain else None
        lead = "Because you liked" if self._favorites.rated else "Because you watched"
        name = catalog.movie(movie, ()).title or catalog.id(movie)
        return Row(f"{lead if request.movie is None else 'More like'} {name}", ranked, explanations, movie)

    def _chart(self, request: RowRequest, allowed: Mask) -> Row:
        """Without the movies that the chart knows nothing of: unwatched ones are not trending, nor undated ones new."""
        model, catalog, viewer, options = self._model, self._catalog, self._viewer, request.options
        test = lists.rated_at_least(options.min_rating, model, viewer)
        ranked = lists.best(partial(chart, model, catalog, Chart(request.kind)), catalog, options, allowed, test)
        if not (known := ranked.scores > 0).all():
            ranked = Ranked(ranked.movies[known], ranked.scores[known])
        title, reason = _CHARTS[request.kind]
        return Row(title, ranked, lists.explain_as(reason, model, viewer, options, ranked) if request.explain else None)

    @cached_property
    def _favorites(self) -> Favorites:
        return favorites(self._viewer.history, self._model.data.scale)

    @cached_property
    def _anchors(self) -> Iterator[int]:
        """A favorite for each `because` row. Those that the page's filters allow go first, and a hidden one never."""
        model, catalog, allowed, movies = self._model, self._catalog, self._allowed, self._favorites.movies.tolist()
        if allowed is not None:
            movies.sort(key=lambda movie: not allowed.item(movie))
        return (movie for movie in movies if catalog.is_shown(movie) and has_likeness(model, movie))

"""A home page: several lists for one viewer, with no movie twice."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from reelkin.base.arrays import NO_ROWS, Mask
from reelkin.base.selection import Ranked, top
from reelkin.catalog.filters import NO_FILTERS, Filters
from reelkin.catalog.live import LiveCatalog
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend import lists
from reelkin.recommend.charts import Chart, chart
from reelkin.recommend.explain import Explanation, Reason
from reelkin.recommend.lists import ListOptions
from reelkin.recommend.rank import is_personal, recommend
from reelkin.recommend.similar import has_likeness, similar_movies
from reelkin.recommend.taste import Favorites, favorites, genres_of

RowKind = Literal["for_you", "because", "trending", "new", "top_rated"]

USUAL_ROWS = 6  # at most

_GENRE_ROWS = 2
_HEAD = 40  # movies, which the ranker gives for the cost of ten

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
    usual: bool = False  # the page chose this row
    genre: str | None = None  # the favorite that a usual row keeps to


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
        self._unseen = lists.without(viewer.history.movies, self._allowed, catalog)
        self._free = self._unseen.copy()
        self.is_personal = is_personal(model, viewer)

    def usual_rows(self, options: ListOptions, explain: bool = False) -> list[RowRequest]:
        """Top picks, a `because`, trending, new and favorite genres. A newcomer gets charts and the site's genres."""
        kinds: Sequence[RowKind] = ("for_you", "because", "trending", "new")
        genres, movies = genres_of(self._catalog, self._model.data.ratings), self._favorites.movies
        if not self.is_personal:
            kinds, movies = ("trending", "top_rated", "new"), NO_ROWS
        rows = [RowRequest(kind, options, explain=explain, usual=True) for kind in kinds]
        for name in (genres.names[genre] for genre in genres.favored(movies, _GENRE_ROWS)):
            title = f"{name} for you" if len(movies) else f"Popular in {name}"
            in_genre = options._replace(filters=Filters([name]))
            rows.append(RowRequest(kinds[0], in_genre, title, explain, usual=True, genre=name))
        return rows

    def fill(self, request: RowRequest) -> Row | None:
        """None if the row would be empty."""
        allowed = lists.allowed_by(request.options._replace(within=self._free), self._catalog)
        assert allowed is not None
        make = {"for_you": self._for_you, "because": self._because}.get(request.kind, self._chart)
        row = make(request, allowed)
        if row is None or len(row.ranked.movies) <= request.options.offset:
            return None
        self._free.put(row.ranked.movies[request.options.offset :], False)
        return row._replace(title=request.title) if request.title else row

    def _for_you(self, request: RowRequest, allowed: Mask) -> Row:
        options = request.options._replace(filters=NO_FILTERS, within=allowed)
        is_plain = options.offset + options.n <= _HEAD // 2 and not options.diversity and options.min_rating is None
        rank = self._from_head if request.usual and is_plain else recommend
        asking = self._model, self._catalog, self._viewer, options
        ranked = lists.personal_list(*asking, rank)
        explanations = lists.explain_personal(*asking, ranked, rank) if request.explain else None
        return Row("Top picks for you" if self.is_personal else "Top picks", ranked, explanations)

    def _from_head(self, model: Model, viewer: Viewer, count: int, allowed: Mask | None, _diversity: float) -> Ranked:
        """The allowed movies among the viewer's first `_HEAD`, and then what is trending.

        The top picks and the genre rows share that one ranking. One for each row would double the cost of the page.
        """
        assert allowed is not None
        movies, scores = self._head if viewer is self._viewer else recommend(model, viewer, _HEAD, self._unseen)
        places = np.flatnonzero(allowed.take(movies))[:count]
        if len(places) == count or len(movies) < _HEAD:
            return Ranked(movies.take(places), scores.take(places))
        rest = top(model.activity.trending, count - len(places), movies, allowed)
        rest_scores = np.minimum(rest.scores, scores[-1])
        return Ranked(
            np.concatenate((movies.take(places), rest.movies)), np.concatenate((scores.take(places), rest_scores))
        )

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
    def _head(self) -> Ranked:
        return recommend(self._model, self._viewer, _HEAD, self._unseen)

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

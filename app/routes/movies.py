"""Finding, reading and changing movies."""

from collections.abc import Iterable
from typing import Annotated, cast

import numpy as np
import orjson
from fastapi import Query

from app.routes.items import items_of
from app.schemas.movies import (
    Attributes,
    FoundMovies,
    MovieChange,
    MovieChanges,
    MovieDetails,
    SearchQuery,
    StoredMovies,
    ValueCount,
)
from app.schemas.values import PathId, to_json
from app.serving.access import Access
from app.serving.context import Context, Public, Writer
from app.serving.lean import lean
from app.serving.route import api_router
from app.serving.work import estimate
from reelkin.base.errors import FieldError
from reelkin.catalog.filters import NO_FILTERS, Filters, Scope, Visible, is_visible
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import Movie, MoviePatch, combined, patched
from reelkin.catalog.title_index import QUERY_WORDS
from reelkin.catalog.values import AttributeKind, conformed
from reelkin.measuring.lists import list_id
from reelkin.models.space import Viewer
from reelkin.recommend.charts import Chart, sort_order
from reelkin.recommend.options import Result
from reelkin.recommend.search import Search

router = api_router("Movies")

_COMMONEST = 100
_SEARCHED_PER_ENTRY = 10_000  # movies among which a word is looked for in the time of one of `estimate`'s entries
_ENCODING_ENTRIES = 300  # as many take as long as a text model does
_SEARCH, _BROWSE = list_id(None, "search"), list_id(None, "browse")


@router.get("/movies")
@lean
async def find_movies(context: Public, query: Annotated[SearchQuery, Query()]) -> FoundMovies:
    """Search titles, people, keywords and plots, or browse the catalog by `sort`."""
    live, words, viewer, entries = context.live, query.q.split()[:QUERY_WORDS], None, 0
    if query.user is not None:
        context.require(Access.TRUSTED)
        viewer = context.viewer(query.user)
    if words:
        entries = query.n + len(words) * len(live.catalog) // _SEARCHED_PER_ENTRY
        entries += _ENCODING_ENTRIES if live.model.data.meanings else 0
    history = len(viewer.history.movies) if viewer else 0
    cost = estimate(history=history, lists=1, depth=query.offset + query.n, entries=entries)
    return await context.run(cost, _find, context, query, viewer)


def _find(context: Context, query: SearchQuery, viewer: Viewer | None) -> FoundMovies:
    model, catalog, count = context.live.model, context.live.catalog, query.offset + query.n
    filters, words = context.filters(query), query.q.strip()
    if words or filters.only:  # whoever names a movie finds it before its release too
        filters = filters._replace(scope=Scope.ANY)
    search = Search(model, catalog, words, filters, context.visible_attributes) if words else None
    if search and not query.sort:
        picks = search.top(count, viewer)
    else:
        allowed = search.matches.complete if search else catalog.allowed(filters)
        order = sort_order(model, catalog, query.sort or Chart.POPULAR, context.visible_attributes)
        picks = order(count, np.ones(len(catalog), np.bool_) if allowed is None else allowed)
    items = items_of(catalog, page := Result.of(picks, query.offset), query.fields)
    if search:
        items = orjson.loads(to_json(items))
        for row, item in zip(page.movies.tolist(), items, strict=True):
            item["matched"] = [{"attribute": name, "value": value} for name, value in search.matched(row)]
    return {"list": _SEARCH if search else _BROWSE, "items": items}


@router.get("/movies/{movie}")
async def read_movie(context: Public, movie: PathId) -> MovieDetails:
    """What the catalog says now, live changes included."""
    return _details(context.live.catalog.movie(context.movie_row(movie)), context.visible_attributes)


@router.put("/movies/{movie}")
async def change_movie(context: Writer, movie: PathId, body: MovieChange) -> MovieDetails:
    """Add a movie, or change the fields given. A new one can be found, recommended and rated at once."""
    if body.pop("movie", None) not in {None, movie}:
        raise FieldError("movie", "it differs from the id in the path, and an id can't be changed")
    patch = conformed(cast(MoviePatch, body), context.live.catalog.kinds(), "attributes")
    await context.service.writer.write(movies={movie: patch})
    live = context.service.writer.live  # which may lag, if the database went down just after the write
    known = Movie(movie) if (row := live.catalog.row(movie)) is None else live.catalog.movie(row)
    return _details(patched(known, patch) if live.takes_edits(movie) or live.would_add(movie, patch) else known)


@router.post("/movies")
async def change_movies(context: Writer, body: MovieChanges) -> StoredMovies:
    """Add or change many movies, all or nothing. Changes to one movie apply in order."""
    patches = await context.run(estimate(entries=len(body.movies)), _patches, context.live.catalog, body)
    await context.service.writer.write(movies=patches)
    return {"stored": len(patches)}


def _patches(catalog: LiveCatalog, body: MovieChanges) -> dict[str, MoviePatch]:
    kinds, patches = catalog.kinds(), dict[str, MoviePatch]()
    for at, change in enumerate(body.movies):
        fields = cast(MoviePatch, {name: value for name, value in change.items() if name != "movie"})
        patch = conformed(fields, kinds, f"movies[{at}].attributes")
        patches[change["movie"]] = combined(patches.get(change["movie"], {}), patch)
    return patches


@router.get("/attributes")
async def list_attributes(context: Public) -> Attributes:
    """All that `where` and `fields` can name, each with its commonest values."""
    kinds = context.live.catalog.kinds(context.visible_attributes)
    return await context.run(estimate(lists=len(kinds), depth=_COMMONEST), _attributes, context, kinds)


def _attributes(context: Context, kinds: dict[str, AttributeKind]) -> Attributes:
    catalog = context.live.catalog
    if imposed := context.imposed:
        values = _commonest(catalog, kinds, Filters(where=imposed))
    else:
        values = catalog.derived(_commonest)
    return {"items": [{"name": name, "kind": kind, "values": values[name]} for name, kind in kinds.items()]}


def _commonest(
    catalog: LiveCatalog, names: Iterable[str] | None = None, filters: Filters = NO_FILTERS
) -> dict[str, list[ValueCount]]:
    return {
        name: [{"value": value, "count": count} for value, count in catalog.commonest(name, _COMMONEST, filters)]
        for name in names or catalog.kinds()
    }


def _details(movie: Movie, visible: Visible = None) -> MovieDetails:
    fields = movie._asdict()
    fields["attributes"] = {name: value for name, value in movie.attributes.items() if is_visible(name, visible)}
    return cast(MovieDetails, {"movie": fields.pop("id"), **fields})

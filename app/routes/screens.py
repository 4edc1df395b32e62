"""Whole screens: a home page, and movie night."""

from typing import Annotated

from fastapi import Query

from app.routes.items import page_items
from app.routes.lists import cost_of, count_source, options_of, stored_viewer
from app.routes.visitors import visitor_of
from app.schemas.lists import ListQuery
from app.schemas.screens import GroupBody, GroupRecommendations, Home, HomeBody, HomeRow, RowBody, VisitorsHomeBody
from app.schemas.values import PathId
from app.serving.context import Context, Public, Trusted
from app.serving.lean import lean
from app.serving.route import api_router
from app.serving.work import estimate
from reelkin.base.errors import FieldError
from reelkin.catalog.filters import NO_FILTERS
from reelkin.catalog.live import LiveCatalog
from reelkin.models.space import Viewer
from reelkin.recommend.groups import explain_group, group_list
from reelkin.recommend.rank import MAX_DEPTH, is_personal
from reelkin.recommend.rows import USUAL_ROWS, HomePage, Row, RowRequest

router = api_router("Screens")

_INHERITED = "n", "offset", "diversity", "explain", "fields"


@router.get("/users/{user}/home")
@lean
async def show_home(context: Trusted, user: PathId, query: Annotated[ListQuery, Query()]) -> Home:
    """Top picks, "because you liked", trending, new and favorite genres. The options apply to every row."""
    return await _home(context, user, stored_viewer(context, user, query.explain), query, None)


@router.post("/users/{user}/home")
@lean
async def show_own_rows(context: Trusted, user: PathId, body: HomeBody) -> Home:
    """The same, with the options in a body, and `rows` of your own. Nothing is stored."""
    explained = body.explain or any(row.explain for row in body.rows or ())
    return await _home(context, user, stored_viewer(context, user, explained), body, body.rows)


@router.post("/home")
@lean
async def show_visitors_home(context: Public, body: VisitorsHomeBody) -> Home:
    """The same for a history that comes with the request. With none, a page for a newcomer."""
    visitor, unknown = visitor_of(context, body.ratings)
    reply = await _home(context, None, visitor, body, body.rows)
    reply["unknown_movies"] = unknown
    return reply


@router.post("/groups/recommendations")
async def recommend_to_group(context: Trusted, body: GroupBody) -> GroupRecommendations:
    """Movies that none of the users has seen and none should dislike. Nobody's taste drowns the others'."""
    members = [stored_viewer(context, user, body.explain) for user in body.users]
    cost = sum(cost_of(context, member, body) for member in members) + estimate(lists=len(members), depth=MAX_DEPTH)
    return await context.run(cost, _group, context, members, body)


async def _home(context: Context, user: str | None, viewer: Viewer, page: ListQuery, own: list[RowBody] | None) -> Home:
    if own is None:
        cost = cost_of(context, viewer, page, USUAL_ROWS)
    else:
        own = [_completed(row, page, f"rows[{at}].") for at, row in enumerate(own)]
        cost = sum(cost_of(context, viewer, row) for row in own)
    return await context.run(cost, _fill, context, user, viewer, page, own)


def _completed(row: RowBody, page: ListQuery, field: str) -> RowBody:
    """With the page's options where it has none. The page's `min_rating` is a filter, so a row can only raise it."""
    inherited = {name: getattr(page, name) for name in _INHERITED if name not in row.model_fields_set}
    lowest = max((one.min_rating for one in (row, page) if one.min_rating is not None), default=None)
    row = row.model_copy(update=inherited | {"min_rating": lowest})
    if row.offset + row.n > MAX_DEPTH:
        raise FieldError(f"{field}offset", f"offset + n should be at most {MAX_DEPTH}")
    if row.movie is not None and row.kind != "because":
        raise FieldError(f"{field}movie", "only a `because` row follows from a movie")
    return row


def _fill(context: Context, user: str | None, viewer: Viewer, query: ListQuery, own: list[RowBody] | None) -> Home:
    live, options = context.live, options_of(context, query)
    page = HomePage(live.model, live.catalog, viewer, options.filters)
    if own is None:
        requests = [(row, query.fields) for row in page.usual_rows(options._replace(filters=NO_FILTERS), query.explain)]
    else:
        requests = [(_request(context, row), row.fields) for row in own]
    rows = [
        _home_row(live.catalog, viewer, request, row, fields)
        for request, fields in requests
        if (row := page.fill(request))
    ]
    source = count_source(context, page.is_personal)
    return {"user": user, "source": source, "model": live.manifest.version, "rows": rows}


def _request(context: Context, row: RowBody) -> RowRequest:
    movie = None if row.movie is None else context.movie_row(row.movie)
    return RowRequest(row.kind, options_of(context, row), row.title, row.explain, movie)


def _home_row(catalog: LiveCatalog, viewer: Viewer, request: RowRequest, row: Row, fields: list[str] | None) -> HomeRow:
    items = page_items(catalog, row.ranked, request.options.offset, fields, row.explanations, viewer.history)
    reply: HomeRow = {"kind": request.kind, "title": row.title, "items": items}
    if row.movie is not None:
        reply["movie"] = catalog.id(row.movie)
    if request.genre:
        reply["genre"] = request.genre
    return reply


def _group(context: Context, members: list[Viewer], body: GroupBody) -> GroupRecommendations:
    live, options = context.live, options_of(context, body)
    model, catalog = live.model, live.catalog
    ranked = group_list(model, catalog, members, options)
    explanations = explain_group(model, members, options, ranked) if body.explain else None
    items = page_items(catalog, ranked, options.offset, body.fields, explanations)
    return {
        "users": body.users,
        "unknown_users": [user for user, one in zip(body.users, members, strict=True) if not len(one.history.movies)],
        "source": count_source(context, any(is_personal(model, member) for member in members)),
        "model": live.manifest.version,
        "items": items,
    }

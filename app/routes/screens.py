"""Whole screens: a home page, and movie night."""

from typing import Annotated

from fastapi import Query

from app.routes.items import items_of, playables_of
from app.routes.lists import cost_of, count_source, options_of, stored_viewer
from app.routes.stored_pages import DEFAULT, combined, page_for, page_named
from app.routes.visitors import visitor_of
from app.schemas.filters import Filtered
from app.schemas.lists import ListQuery
from app.schemas.screens import (
    GroupBody,
    GroupRecommendations,
    Home,
    HomeBody,
    HomeQuery,
    HomeRow,
    PageBody,
    PageChoice,
    RowBody,
    VisitorsHomeBody,
)
from app.schemas.values import PathId
from app.serving.context import Context, Public, Trusted
from app.serving.lean import lean
from app.serving.route import api_router
from app.serving.work import estimate
from reelkin.base.errors import FieldError
from reelkin.catalog.live import LiveCatalog
from reelkin.live.experiments import running_in
from reelkin.measuring.lists import list_id, row_ids
from reelkin.models.space import Viewer
from reelkin.recommend.charts import sort_order
from reelkin.recommend.groups import group_list
from reelkin.recommend.lists import Lists
from reelkin.recommend.options import MAX_DEPTH, ListOptions
from reelkin.recommend.rows import HOME_ROTATION, USUAL_ROWS, HomePage, Row, RowRequest
from reelkin.recommend.rules.rotation import seed_of

router = api_router("Screens")

_INHERITED = ListQuery.model_fields.keys() - Filtered.model_fields.keys() - {"pin"} | {"fields"}
_UNPINNED = "continue", "saved", "again", "chosen"  # kinds of row that the page's own pins pass over
_ROW_WORK = 0.25  # of a list on its own, since rows share what is worked out for the viewer
_NO_ROWS = PageBody.model_validate({"rows": []})


@router.get("/users/{user}/home")
@lean
async def show_home(context: Trusted, user: PathId, query: Annotated[HomeQuery, Query()]) -> Home:
    """Top picks, "because you liked", tastes, trending, hidden gems, new and genres. The options apply to every row."""
    return await _users_home(context, user, query, query.page)


@router.post("/users/{user}/home")
@lean
async def show_own_rows(context: Trusted, user: PathId, query: Annotated[PageChoice, Query()], body: HomeBody) -> Home:
    """The same, with the options in a body, and `rows` of your own. Nothing is stored."""
    return await _users_home(context, user, body, page_named(context, query, body))


@router.post("/home", responses={404: {"description": "There is no such page or movie."}})
@lean
async def show_visitors_home(context: Public, query: Annotated[PageChoice, Query()], body: VisitorsHomeBody) -> Home:
    """The same for a history that comes with the request. With none, a page for a newcomer."""
    visitor, unknown = visitor_of(context, body.ratings)
    name = page_named(context, query, body)
    reply = await fill_home(context, None, visitor, page_for(context, body, name), name)
    reply["unknown_movies"] = unknown
    return reply


@router.post("/groups/recommendations")
async def recommend_to_group(context: Trusted, body: GroupBody) -> GroupRecommendations:
    """Movies that none of the users has seen and none should dislike. Nobody's taste drowns the others'."""
    members = [stored_viewer(context, user, body.explain) for user in body.users]
    cost = sum(cost_of(context, member, body) for member in members) + estimate(lists=len(members), depth=MAX_DEPTH)
    return await context.run(cost, _group, context, members, body)


async def _users_home(context: Context, user: str, request: ListQuery, name: str | None) -> Home:
    """A request that brings its own rows is in no experiment."""
    experiments = running_in(context.service.follower.documents.current)
    experiment = next((one for one in experiments if one.page == (name or DEFAULT)), None)
    if experiment is None or getattr(request, "rows", None) is not None:
        return await users_page(context, user, page_for(context, request, name), name)
    variant = context.service.recorder.enroll(context.live, experiment, user, context.now)
    name = None if variant.page == DEFAULT else variant.page
    page = _NO_ROWS if variant.page is None else page_for(context, request, name)
    reply = await users_page(context, user, page, name)
    reply["experiment"], reply["variant"] = experiment.name, variant.name
    return reply


async def users_page(context: Context, user: str, page: ListQuery, name: str | None) -> Home:
    explained = any(part.explain for part in (page, *(rows_of(page) or ())))
    return await fill_home(context, user, stored_viewer(context, user, explained), page, name)


async def fill_home(context: Context, user: str | None, viewer: Viewer, page: ListQuery, name: str | None) -> Home:
    own = rows_of(page)
    picks = [page] if own is None else [row for row in own if row.kind == "for_you"]
    others, each = ([page], USUAL_ROWS) if own is None else ([row for row in own if row.kind != "for_you"], 1)
    cost = sum(cost_of(context, viewer, row) for row in picks)
    cost += _ROW_WORK * each * sum(cost_of(context, viewer, row, proved=False) for row in others)
    return await context.run(cost, _fill, context, user, viewer, page, own, name or DEFAULT)


def rows_of(page: ListQuery) -> list[RowBody] | None:
    """Checked and complete. None for the usual ones."""
    if not isinstance(page, PageBody) or page.rows is None:
        return None
    rows = [_completed(row, page, f"rows[{at}].") for at, row in enumerate(page.rows)]
    if page.pin and (first := next((row for row in rows if row.kind not in _UNPINNED), None)):
        first.pin = [*page.pin, *(first.pin or ())]
    return rows


def _completed(row: RowBody, page: ListQuery, field: str) -> RowBody:
    """With the page's options where it has none."""
    inherited = {name: getattr(page, name) for name in _INHERITED if name not in row.model_fields_set}
    row = combined(row, page, inherited, field)
    if row.movie is not None and row.kind != "because":
        raise FieldError(f"{field}movie", "only a `because` row follows from a movie")
    if (row.sort is None) == (row.kind == "sorted"):
        raise FieldError(f"{field}sort", "a `sorted` row needs it, and no other takes it")
    if row.kind == "chosen" and row.only is None:
        raise FieldError(f"{field}only", "a `chosen` row needs it")
    return row


def _fill(
    context: Context, user: str | None, viewer: Viewer, query: ListQuery, own: list[RowBody] | None, name: str
) -> Home:
    live = context.live
    lists = Lists(live.model, live.catalog, viewer)
    page = HomePage(lists, _home_options(context, query, user)._replace(visible=context.visible_attributes))
    requests = page.usual_rows() if own is None else [_request(context, row, user) for row in own]
    fields = [query.fields] * len(requests) if own is None else [row.fields for row in own]
    ids = row_ids(name, tuple(["genre" if request.genre else request.kind for request in requests]))
    filled = zip(page.rows(requests), fields, ids, strict=True)
    rows = [_home_row(live.catalog, viewer, row, names, list_) for row, names, list_ in filled if row]
    source = count_source(context, lists.is_personal)
    return {"user": user, "source": source, "model": live.manifest.version, "rows": rows}


def _home_options(context: Context, query: ListQuery, user: str | None) -> ListOptions:
    options = options_of(context, query, user)
    if query.rotation is None:
        return options._replace(rotation=HOME_ROTATION, seed=seed_of(user, query.seed, context.now))
    return options


def _request(context: Context, row: RowBody, user: str | None) -> RowRequest:
    live = context.live
    movie = None if row.movie is None else live.catalog.shows.title(context.movie_row(row.movie))
    order = None if row.sort is None else sort_order(live.model, live.catalog, row.sort, context.visible_in(row))
    return RowRequest(row.kind, _home_options(context, row, user), row.title, movie, order=order)


def _home_row(catalog: LiveCatalog, viewer: Viewer, row: Row, fields: list[str] | None, list_: str) -> HomeRow:
    reply: HomeRow = {
        "kind": row.kind,
        "title": row.title,
        "list": list_,
        "items": playables_of(catalog, row.result, fields, viewer.history),
    }
    if row.movie is not None:
        reply["movie"] = catalog.id(row.movie)
    if row.taste and row.kind == "taste":
        reply["attribute"], reply["value"] = row.taste
    elif row.taste:
        reply["genre"] = row.taste[1]
    return reply


def _group(context: Context, members: list[Viewer], body: GroupBody) -> GroupRecommendations:
    live = context.live
    result = group_list(live.model, live.catalog, members, options_of(context, body, " ".join(sorted(body.users))))
    return {
        "users": body.users,
        "unknown_users": [user for user, one in zip(body.users, members, strict=True) if not len(one.history.movies)],
        "source": count_source(context, result.personal),
        "model": live.manifest.version,
        "list": list_id(None, "group"),
        "items": items_of(live.catalog, result, body.fields),
    }

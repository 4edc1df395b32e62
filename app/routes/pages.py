"""Storing home pages, so that an editor can change one with no deploy."""

from typing import Any

import orjson
from fastapi import Request, Response

from app.routes.screens import fill_home, rows_of, users_page
from app.routes.stored_pages import PAGE, check_page, current_documents, fault_of
from app.routes.visitors import visitor_of
from app.schemas.pages import IfMatch, ListedPage, PageAsSaved, PageName, PagePreview, Pages, PageVersion, StoredPage
from app.schemas.screens import Home
from app.serving.context import Context, KeyHolder, Writer
from app.serving.examples import THROWAWAY
from app.serving.problems import ProblemError
from app.serving.route import Refusals, api_router
from reelkin.live.documents import Document
from reelkin.live.experiments import running_in

router = api_router("Pages")

_PREVIEW = "preview"  # the page that its lists are reported under
_EXAMPLE = Document(0, '{"rows": [{"kind": "for_you"}]}', 0, None)
_STALE: Refusals = {412: {"description": "Someone has saved since the `If-Match` version."}}


@router.get("/pages")
async def list_pages(context: KeyHolder) -> Pages:
    """By name."""
    pages = sorted((name, page) for (kind, name), page in (await current_documents(context)).items() if kind == PAGE)
    return {"items": [ListedPage(**_version(name, page), fault=fault_of(context, page)) for name, page in pages]}


@router.put("/pages/{name}", responses=_STALE)
async def save_page(
    context: Writer, name: PageName, body: StoredPage, request: Request, response: Response, if_match: IfMatch = None
) -> PageVersion:
    """Every worker serves it within a second. The page named `home` is used where a request names none."""
    _check(context, body)
    if name in THROWAWAY:
        return _version(name, _EXAMPLE)
    follower, text = context.service.follower, (await request.body()).decode()
    saved = await follower.ask(lambda _: follower.documents.save((PAGE, name), text, _expected(if_match)))
    response.headers["ETag"] = f'"{saved.version}"'
    return _version(name, saved)


@router.get("/pages/{name}")
async def read_page(context: KeyHolder, name: PageName, response: Response) -> PageAsSaved:
    """Send its `ETag` back as `If-Match`, so that two editors don't overwrite each other."""
    if (page := (await current_documents(context)).get((PAGE, name), _EXAMPLE if name in THROWAWAY else None)) is None:
        raise ProblemError.in_field("name", f"there is no page {name!r}", 404)
    response.headers["ETag"] = f'"{page.version}"'
    saved: dict[str, Any] = orjson.loads(page.body or "")
    return saved


@router.delete("/pages/{name}", status_code=204, responses=_STALE | {409: {"description": "An experiment uses it."}})
async def delete_page(context: Writer, name: PageName, if_match: IfMatch = None) -> None:
    """An undo brings it back."""
    await _check_unused(context, name)
    follower = context.service.follower
    await follower.ask(lambda _: follower.documents.save((PAGE, name), None, _expected(if_match)))


@router.post(
    "/pages/{name}/undo",
    responses=_STALE | {409: {"description": "There is nothing to undo, or an experiment uses it."}},
)
async def undo_page(context: Writer, name: PageName, response: Response, if_match: IfMatch = None) -> PageVersion:
    """Take back the last save or deletion. Each further call goes one further back."""
    if name in THROWAWAY:
        return _version(name, _EXAMPLE)
    await _check_unused(context, name)
    follower = context.service.follower
    if (page := await follower.ask(lambda _: follower.documents.undo((PAGE, name), _expected(if_match)))) is None:
        raise ProblemError(409, f"page {name!r} has no earlier version")
    response.headers["ETag"] = f'"{page.version}"'
    return _version(name, page)


@router.post("/preview")
async def preview_page(context: KeyHolder, body: PagePreview) -> Home:
    """What `user`, or else a newcomer, would get if this page were stored. No stored page or experiment has a part."""
    _check(context, body)
    if body.user is None:
        return await fill_home(context, None, visitor_of(context, [])[0], body, _PREVIEW)
    return await users_page(context, body.user, body, _PREVIEW)


def _check(context: Context, page: StoredPage) -> None:
    for at, row in enumerate(rows_of(page) or ()):
        if row.movie is not None:
            context.movie_row(row.movie, f"rows[{at}].movie")
    check_page(context, page)


async def _check_unused(context: Context, name: str) -> None:
    for experiment in running_in(await current_documents(context)):
        if name in (experiment.page, *(variant.page for variant in experiment.variants)):
            raise ProblemError(409, f"experiment {experiment.name!r} is using page {name!r}: stop it first")


def _expected(if_match: str | None) -> int | None:
    return None if if_match is None else int(if_match.strip('W/"'))


def _version(name: str, page: Document) -> PageVersion:
    return {"name": name, "version": page.version, "saved_at": page.saved_at}

"""Lays a request over the stored page that it names."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from pydantic import ValidationError

from app.routes.lists import options_of
from app.schemas.filters import Filtered
from app.schemas.lists import ListQuery
from app.schemas.pages import StoredPage, StoredRow
from app.schemas.screens import HomeBody, PageBody, PageChoice, RowBody
from app.serving.context import Context
from app.serving.problems import ProblemError
from reelkin.base.errors import FieldError
from reelkin.catalog.filters import Filters, is_visible
from reelkin.live.documents import Document, Key
from reelkin.live.experiments import running_in
from reelkin.measuring.lists import page_and_row, row_ids
from reelkin.recommend.charts import sort_order
from reelkin.recommend.options import MAX_DEPTH

PAGE = "page"  # the kind of document
DEFAULT = "home"

Options = TypeVar("Options", bound=ListQuery)
PagePart = TypeVar("PagePart", StoredPage, StoredRow)


def page_named(context: Context, query: PageChoice, body: HomeBody) -> str | None:
    """A row that `extends` another comes from that one's page, unless the request names a page that can't give it."""
    if query.page and body.page and query.page != body.page:
        raise FieldError("page", "the query and the body name different pages")
    name, documents = query.page or body.page, context.service.follower.documents.current
    origin = next((page_and_row(row.extends)[0] for row in body.rows or () if row.extends), None)
    if name is None:
        return origin if (PAGE, origin) in documents else None
    variants = (variant.page for one in running_in(documents) if one.page == name for variant in one.variants)
    if origin is not None and origin in variants:
        return None if origin == DEFAULT else origin
    return name


def page_for(context: Context, request: ListQuery, name: str | None) -> ListQuery:
    """The request itself, if it names no page and there is no default one."""
    context.require_model()  # until then, the pages have not been read
    document = context.service.follower.documents.current.get((PAGE, name or DEFAULT))
    if document is None:
        if name is not None:
            raise ProblemError.in_field("page", f"there is no page {name!r}", 404)
        return request
    if fault := fault_of(context, document):
        cause = fault if context.trusted else "GET /pages shows why"
        raise ProblemError(503, f"page {name or DEFAULT!r} does not fit the catalog: {cause}")
    options = options_of(context, request)  # which refuses what the caller may not name, before the two are mixed
    page = _for_caller(context, _parsed(document.body), options.filters)
    merged = _under(request, page)
    if isinstance(request, PageBody) and request.rows:
        _check_rows(context, request.rows)
        if any(row.extends for row in request.rows):
            merged.pin = request.pin  # the page's own lead its first row, and not whichever is opened
        rows = page.rows or ()
        stored = dict(zip(row_ids(name or DEFAULT, tuple(row.kind for row in rows)), rows, strict=True))
        merged.rows = [_under(row, stored.get(row.extends or "") or StoredRow(kind=row.kind)) for row in request.rows]
    return merged


async def current_documents(context: Context) -> dict[Key, Document]:
    """An editor must see what was saved a moment ago through another worker."""
    follower = context.service.follower
    if follower.is_up:
        await follower.ask(lambda _: follower.documents.follow())
    return follower.documents.current


def check_page(context: Context, page: StoredPage) -> None:
    """Refuses an attribute that the catalog lacks."""
    options_of(context, page)
    _check_rows(context, page.rows or ())


def _check_rows(context: Context, rows: Sequence[RowBody]) -> None:
    for at, row in enumerate(rows):
        try:
            options_of(context, row)
            if row.sort is not None:
                sort_order(context.live.model, context.live.catalog, row.sort, context.visible_in(row))
        except FieldError as error:
            raise FieldError(f"rows[{at}].{error.field}", error.message) from None


def fault_of(context: Context, document: Document) -> str | None:
    try:
        check_page(context, _parsed(document.body))
    except FieldError as error:
        return str(error)
    except ValidationError:
        return "it holds an option that this release does not take"
    return None


@lru_cache(256)
def _parsed(body: str) -> StoredPage:
    """Shared by all requests, so it is only ever copied."""
    return StoredPage.model_validate_json(body)


def _for_caller(context: Context, page: StoredPage, filters: Filters) -> StoredPage:
    """Without the fields that the caller may not see, or a row that follows from a movie that their filters forbid."""
    catalog, visible = context.live.catalog, context.visible_attributes

    def trimmed(part: Any) -> Any:
        if visible is None or not part.fields:
            return part
        return part.model_copy(update={"fields": [name for name in part.fields if is_visible(name, visible)]})

    def is_nameable(row: StoredRow) -> bool:
        movie = None if row.movie is None else catalog.row(row.movie)
        if movie is None:
            return row.movie is None
        return bool(catalog.disclosed(np.array([movie], np.int32), filters.conditions()).item())

    rows = page.rows and [trimmed(row) for row in page.rows if is_nameable(row)]
    shown: StoredPage = trimmed(page).model_copy(update={"rows": rows})
    return shown


def _under(request: ListQuery, page: PagePart) -> PagePart:
    """Both their filters apply. Any other option that the request gives replaces the page's, or the row's."""
    given = request.model_fields_set & type(page).model_fields.keys() - Filtered.model_fields.keys() | {"fields"}
    update = {name: value for name in given if (value := getattr(request, name)) is not None}
    update["where"] = [*(page.where or ()), *request.unchecked_filters().conditions()]
    update["exclude"] = [*(page.exclude or ()), *(request.exclude or ())]
    if request.only is not None:
        kept = set(request.only)
        update["only"] = request.only if page.only is None else [movie for movie in page.only if movie in kept]
    return combined(page, request, update)


def combined(own: Options, other: ListQuery, update: dict[str, Any], field: str = "") -> Options:
    """With the `update` that was taken from the other. `min_rating` is a filter, so the higher of the two holds."""
    lowest = max((one.min_rating for one in (own, other) if one.min_rating is not None), default=None)
    merged = own.model_copy(update=update | {"min_rating": lowest})
    if merged.offset + merged.n > MAX_DEPTH:
        raise FieldError(f"{field}offset", f"offset + n should be at most {MAX_DEPTH}, with the page's own")
    return merged

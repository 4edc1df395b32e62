"""Home pages that are stored under a name."""

from typing import Annotated, Any, ClassVar

from fastapi import Header, Path
from pydantic import Field, with_config
from typing_extensions import TypedDict

from app.schemas.screens import MAX_ROWS, PageBody, RowBody
from app.schemas.values import BodyId, Id, body_config, example

PageName = Annotated[Id, Path()]
IfMatch = Annotated[
    str | None,
    Header(
        pattern=r'^(W/)?"?\d{1,15}"?$',
        description='The `ETag` that you read, or "0" for a new page. If someone has saved since, you get 412.',
    ),
]


class StoredRow(RowBody):
    is_vetted: ClassVar[bool] = True


class StoredPage(PageBody):
    """The body of `POST /home` without `ratings`. Its conditions may name private attributes, whoever is shown it."""

    model_config = body_config({"n": 8, "rows": [{"kind": "for_you"}, {"kind": "trending", "title": "Hot now"}]})

    is_vetted: ClassVar[bool] = True

    rows: Annotated[list[StoredRow], Field(max_length=MAX_ROWS, fail_fast=True)] | None = None  # type: ignore[assignment]


class PagePreview(StoredPage):
    model_config = body_config({"user": "1", "n": 5, "rows": [{"kind": "for_you"}, {"kind": "trending"}]})

    user: BodyId | None = Field(None, description="Whose page it is. By default, a newcomer's.")


PageAsSaved = Annotated[dict[str, Any], Field(description="Exactly as it was saved.")]


@with_config(example(name="home", version=3, saved_at=1714588200))
class PageVersion(TypedDict):
    name: str
    version: Annotated[int, Field(description="As in the `ETag`. It rises with each save and each undo.")]
    saved_at: Annotated[float, Field(description="Unix seconds.")]


@with_config(example(name="home", version=3, saved_at=1714588200, fault="where: 'fee' is not an attribute"))
class ListedPage(PageVersion):
    fault: Annotated[str | None, Field(description="Why it can't be served from the present catalog, if it can't.")]


class Pages(TypedDict):
    items: list[ListedPage]

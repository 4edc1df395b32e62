"""The options that choose and page movies, in every kind of list."""

from typing import Annotated, ClassVar

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    ValidationInfo,
    field_validator,
)
from pydantic_core import PydanticCustomError

from app.schemas.values import BodyId, FailFast, Genre, Year
from reelkin.catalog.filters import MAX_CONDITIONS, Filters, Visible
from reelkin.catalog.live import LiveCatalog
from reelkin.recommend.options import MAX_DEPTH
from reelkin.recommend.parsing import Where

_REPEATED = "Repeat it in a query; give an array in a body."


def _names(given: list[str]) -> list[str]:
    return list(dict.fromkeys(name.strip() for part in given for name in part.split(",")))


Sort = Annotated[
    str,
    Field(
        min_length=1,
        description="`popular`, `trending`, `top_rated` or `new`. Or an attribute, with `-` in front for descending.",
    ),
]
Fields = Annotated[
    Annotated[list[str], Field(max_length=MAX_CONDITIONS, fail_fast=True), AfterValidator(_names)] | None,
    Field(description=f"Attributes to give with each item. {_REPEATED}"),
]


class Paging(BaseModel):
    n: int = Field(10, ge=1, le=MAX_DEPTH, description="How many to return.")
    offset: int = Field(0, ge=0, lt=MAX_DEPTH, description=f"How many to skip. `offset + n` is at most {MAX_DEPTH}.")

    @field_validator("offset")
    @classmethod
    def _check_depth(cls, offset: int, info: ValidationInfo) -> int:
        if offset + info.data.get("n", 0) > MAX_DEPTH:
            raise PydanticCustomError("too_deep", "offset + n should be at most {limit}", {"limit": MAX_DEPTH})
        return offset


class Filtered(BaseModel):
    is_vetted: ClassVar[bool] = False  # a key's holder wrote it, so it may name private attributes

    genre: Annotated[list[Genre], FailFast] | None = Field(None, description=f"Any of these genres. {_REPEATED}")
    year_from: Year | None = Field(None, description="Released in this year or later.")
    year_to: Year | None = Field(None, description="Released in this year or earlier.")
    exclude: Annotated[list[BodyId], FailFast] | None = Field(None, description=f"None of these movies. {_REPEATED}")
    only: Annotated[list[BodyId], FailFast] | None = Field(None, description=f"None but these movies. {_REPEATED}")
    where: Where = None
    fields: Fields = None

    def filters(self, catalog: LiveCatalog, visible: Visible) -> Filters:
        """Refuses what `where` or `fields` names, if the catalog lacks it or the caller may not see it."""
        if self.where or self.fields:
            catalog.check(self.where or (), self.fields or (), visible)
        return self.unchecked_filters()

    def unchecked_filters(self) -> Filters:
        return Filters(self.genre or (), self.year_from, self.year_to, self.exclude or (), self.only, self.where or ())


class FilteredPage(Filtered, Paging):
    """The options that every paged list of movies takes."""

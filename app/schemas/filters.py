"""The options that choose and page movies, in every kind of list."""

from typing import Annotated

from pydantic import BaseModel, Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from app.schemas.values import BodyId, FailFast, Genre, Year
from reelkin.catalog.live import Filters
from reelkin.recommend.rank import MAX_DEPTH

_REPEATED = "Repeat it in a query; give an array in a body."


class Page(BaseModel):
    n: int = Field(10, ge=1, le=MAX_DEPTH, description="How many to return.")
    offset: int = Field(0, ge=0, lt=MAX_DEPTH, description=f"How many to skip. `offset + n` is at most {MAX_DEPTH}.")

    @field_validator("offset")
    @classmethod
    def _check_depth(cls, offset: int, info: ValidationInfo) -> int:
        if offset + info.data.get("n", 0) > MAX_DEPTH:
            raise PydanticCustomError("too_deep", "offset + n should be at most {limit}", {"limit": MAX_DEPTH})
        return offset


class FilteredPage(Page):
    genre: Annotated[list[Genre], FailFast] | None = Field(None, description=f"Any of these genres. {_REPEATED}")
    year_from: Year | None = Field(None, description="Released in this year or later.")
    year_to: Year | None = Field(None, description="Released in this year or earlier.")
    exclude: Annotated[list[BodyId], FailFast] | None = Field(None, description=f"None of these movies. {_REPEATED}")
    only: Annotated[list[BodyId], FailFast] | None = Field(None, description=f"None but these movies. {_REPEATED}")

    def filters(self) -> Filters:
        return Filters(self.genre or (), self.year_from, self.year_to, self.exclude or (), self.only)

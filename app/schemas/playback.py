"""Lists that can hold episodes."""

from typing import Annotated, NotRequired

from pydantic import Field

from app.schemas.items import Described, Item
from app.schemas.lists import Answer, ListQuery
from app.schemas.values import Id, ListId, Plain


class Playable(Item):
    """`progress` comes in the `continue` row and from `/next`, and the other three with an episode."""

    progress: NotRequired[Annotated[float, Field(description="Where to start playing, from 0 to 1.")]]
    show: NotRequired[Described]
    season: NotRequired[float | None]
    episode: NotRequired[float | None]


Playables = Annotated[list[Playable], Plain]


class NextQuery(ListQuery):
    after: Id = Field(description="The film or episode that has just ended, or a show to go on with.")


class NextUp(Answer):
    user: Annotated[str, Field(examples=["1"])]
    list: ListId
    items: Playables

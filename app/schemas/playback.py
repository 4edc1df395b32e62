"""An item of a list that can hold episodes."""

from typing import Annotated, NotRequired

from pydantic import Field

from app.schemas.items import Described, Item
from app.schemas.values import Plain


class Playable(Item):
    """`progress` comes in the `continue` row and from `/next`, and the other three with an episode."""

    progress: NotRequired[Annotated[float, Field(description="Where to start playing, from 0 to 1.")]]
    show: NotRequired[Described]
    season: NotRequired[float | None]
    episode: NotRequired[float | None]


Playables = Annotated[list[Playable], Plain]

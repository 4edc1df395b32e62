"""What was on the screen, and which lists earn plays."""

from typing import Annotated, NotRequired

from pydantic import BaseModel, Field, with_config
from typing_extensions import TypedDict

from app.schemas.values import BodyId, Entries, ListLabel, Timestamp, body_config, example
from reelkin.live.sink import REPORTED_DAYS

MAX_SHOWN = 1_000


@with_config(extra="forbid")
class Shown(TypedDict):
    user: BodyId
    movies: Annotated[list[BodyId], Field(max_length=MAX_SHOWN, fail_fast=True)]
    list: NotRequired[ListLabel | None]
    timestamp: NotRequired[Timestamp | None]


class NewImpressions(BaseModel):
    model_config = body_config({"impressions": [{"user": "ada", "movies": ["1", "2"], "list": "newsletter"}]})

    impressions: Annotated[list[Shown], Entries]


@with_config(example(stored=2, unknown_movies=[]))
class TakenImpressions(TypedDict):
    stored: Annotated[int, Field(description="How many shown movies were taken.")]
    unknown_movies: Annotated[list[str], Field(description="These were left out.")]


class ReportQuery(BaseModel):
    days: int = Field(30, ge=1, le=REPORTED_DAYS, description="How many days to cover, in UTC, today included.")


class Earnings(TypedDict):
    impressions: Annotated[int, Field(description="Movies shown.", examples=[1200])]
    plays: Annotated[int, Field(description="Once for each user, movie and list.", examples=[54])]
    play_rate: Annotated[float | None, Field(description="Plays over impressions, if any.", examples=[0.045])]


class DaysEarnings(Earnings):
    day: Annotated[str, Field(examples=["2024-05-01"])]


class ListsEarnings(Earnings):
    page: Annotated[str | None, Field(description="Null for a list that is on no page.", examples=["home"])]
    row: Annotated[str | None, Field(description="Or a site's own label. Null with no `list`.", examples=["for_you"])]
    days: Annotated[list[DaysEarnings], Field(description="Oldest first.")]


class Report(TypedDict):
    items: Annotated[list[ListsEarnings], Field(description="Most plays first.")]

"""How often the lists foresaw what was watched."""

from typing import Annotated

from pydantic import BaseModel, Field, with_config
from typing_extensions import TypedDict

from app.schemas.values import example

Interval = Annotated[tuple[float, float], Field(description="With 95% confidence.")]


class ScoreboardQuery(BaseModel):
    days: int = Field(90, ge=1, le=3650, description="How many of the latest days to give.")


@with_config(
    example(
        day="2024-05-01",
        watches=400,
        hit_rate=0.25,
        hit_rate_interval=[0.2101, 0.2947],
        trending_hit_rate=0.1,
        trending_hit_rate_interval=[0.0743, 0.1333],
    )
)
class Day(TypedDict):
    day: Annotated[str, Field(description="In UTC, by the watches' own timestamps.")]
    watches: Annotated[int, Field(description="Those that were judged: on a busy site, a sample.")]
    hit_rate: Annotated[float, Field(description="The share that stood in the viewer's top ten just before.")]
    hit_rate_interval: Interval
    trending_hit_rate: Annotated[float, Field(description="The same for the top ten of trending, less what they saw.")]
    trending_hit_rate_interval: Interval


class Scores(TypedDict):
    days: Annotated[list[Day], Field(description="Oldest first.")]
    unjudged: Annotated[int, Field(description="Watches that came as past history: late, or in an import.")]
    note: str

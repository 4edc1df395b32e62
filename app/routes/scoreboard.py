"""The scoreboard, as a route and as metrics."""

from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import Query
from prometheus_client.core import GaugeMetricFamily, Metric

from app.schemas.scoreboard import Day, ScoreboardQuery, Scores
from app.serving.context import KeyHolder
from app.serving.route import api_router
from app.serving.service import Service
from reelkin.data.events import DAY
from reelkin.live.scoreboard import date_of, interval
from reelkin.live.tallies import Tally, last_tallies, unjudged_since

router = api_router("Measuring")

_NOTE = "This measures foresight, not cause: that a list held a movie does not mean that it led to the watch."
_DAYS_IN_METRICS = 7
_GAUGES: dict[Literal["watches", "hit_rate", "trending_hit_rate"], str] = {
    "watches": "Watches that the scoreboard judged.",
    "hit_rate": "The share that stood in the viewer's top ten just before: foresight, not cause.",
    "trending_hit_rate": "The share that stood in trending's top ten just before.",
}


@router.get("/scoreboard")
async def read_scoreboard(context: KeyHolder, query: Annotated[ScoreboardQuery, Query()]) -> Scores:
    """How often a watched movie stood in its viewer's top ten just before, by day. It shows foresight, not cause."""
    first_day = date_of(context.now - DAY * (query.days - 1))
    follower = context.service.follower
    tallies = await follower.ask(lambda store: last_tallies(store.database, query.days))
    unjudged = await follower.ask(lambda store: unjudged_since(store.database, first_day))
    return {"days": _days(tallies), "unjudged": unjudged, "note": _NOTE}


def gauges(service: Service) -> Iterator[Metric]:
    """Waits for the database."""
    days = _days(service.follower.call(lambda store: last_tallies(store.database, _DAYS_IN_METRICS)))
    for name, about in _GAUGES.items():
        family = GaugeMetricFamily(f"reelkin_scoreboard_{name}", about, labels=["day"])
        for day in days:
            family.add_metric([day["day"]], day[name])
        yield family


def _days(tallies: dict[str, Tally]) -> list[Day]:
    return [
        {
            "day": day,
            "watches": watches,
            "hit_rate": hits / watches,
            "hit_rate_interval": interval(hits, watches),
            "trending_hit_rate": trending_hits / watches,
            "trending_hit_rate_interval": interval(trending_hits, watches),
        }
        for day, (watches, hits, trending_hits, _) in tallies.items()
    ]

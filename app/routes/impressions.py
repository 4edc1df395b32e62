"""Impressions, and the report of which lists earn plays."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Annotated

from fastapi import Query

from app.routes.entries import FAR_AHEAD
from app.schemas.impressions import (
    DaysEarnings,
    Earnings,
    ListsEarnings,
    NewImpressions,
    Report,
    ReportQuery,
    TakenImpressions,
)
from app.serving.context import EventWriter, KeyHolder
from app.serving.lean import lean
from app.serving.route import api_router
from reelkin.base.errors import FieldError
from reelkin.base.live_ids import UNKNOWN
from reelkin.data.events import DAY
from reelkin.live.records import MOST_AHEAD
from reelkin.live.scoreboard import date_of
from reelkin.measuring.impressions import Impression, day_of
from reelkin.measuring.lists import page_and_row

router = api_router("Measuring")


@router.post("/impressions")
@lean
async def store_impressions(context: EventWriter, body: NewImpressions) -> TakenImpressions:
    """Say what was really on a user's screen. It is written within a second, so a crash may lose the last of them."""
    entries, now = body.impressions, context.now
    times = [entry.get("timestamp") for entry in entries]
    shown = sum(len(entry["movies"]) for entry in entries)
    context.check_events([entry["user"] for entry in entries], times, "impressions[{}].", shown=shown)
    movies = list(set(chain.from_iterable(entry["movies"] for entry in entries)))
    unknown = {movies[at] for at in (context.movie_rows(movies) == UNKNOWN).nonzero()[0].tolist()}
    impressions = []
    for at, (entry, time) in enumerate(zip(entries, times, strict=True)):
        if time is not None and time > now + MOST_AHEAD:
            raise FieldError(f"impressions[{at}].timestamp", FAR_AHEAD)
        if known := [movie for movie in entry["movies"] if movie not in unknown] if unknown else entry["movies"]:
            time = now if time is None else min(time, now)
            impressions.append(Impression(entry["user"], time, entry.get("list") or "", known))
    context.service.recorder.add_impressions(impressions)
    return {"stored": sum(len(one.movies) for one in impressions), "unknown_movies": sorted(unknown)}


@router.get("/report")
async def read_report(context: KeyHolder, query: Annotated[ReportQuery, Query()]) -> Report:
    """For each page and row, the movies shown and the plays that named its `list`, in all and by day."""
    context.require_model()
    first_day = day_of(context.now) - query.days + 1
    lists = defaultdict[str, list[DaysEarnings]](list)
    for day, label, impressions, plays in await context.service.recorder.ask(lambda sink: sink.counts(first_day)):
        lists[label].append({"day": date_of(day * DAY), **_earnings(impressions, plays)})
    items = [_in_all(label, days) for label, days in sorted(lists.items())]
    return {"items": sorted(items, key=lambda item: (-item["plays"], -item["impressions"]))}


def _in_all(label: str, days: Sequence[DaysEarnings]) -> ListsEarnings:
    page, row = page_and_row(label)
    total = _earnings(sum(day["impressions"] for day in days), sum(day["plays"] for day in days))
    return {"page": page, "row": row, **total, "days": list(days)}


def _earnings(impressions: int, plays: int) -> Earnings:
    return {"impressions": impressions, "plays": plays, "play_rate": plays / impressions if impressions else None}

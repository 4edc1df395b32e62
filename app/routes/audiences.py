"""Whom to tell about a movie."""

from typing import Annotated

from fastapi import Query

from app.schemas.audiences import Audience, AudienceQuery, Member
from app.schemas.values import PathId
from app.serving.context import KeyHolder
from app.serving.route import api_router
from app.serving.work import estimate
from reelkin.live.audience import STEP, AudienceSearch

router = api_router("Recommendations")


@router.get("/movies/{movie}/audience", responses={404: {"description": "There is no such movie."}})
async def find_audience(context: KeyHolder, movie: PathId, query: Annotated[AudienceQuery, Query()]) -> Audience:
    """The users whom a movie suits best, among those who have not seen or dismissed it. It may be unreleased."""
    live, cost = context.live, estimate(lists=STEP)
    search = await context.run(cost, AudienceSearch, live, context.movie_row(movie), query.n, context.now)
    while await context.run(cost, search.step):  # other requests get their turns between the steps
        pass
    items: list[Member] = [{"user": user, "score": score} for user, score in await context.run(cost, search.members)]
    return {"movie": movie, "model": live.manifest.version, "items": items}

"""The end of playback."""

from typing import Annotated

from fastapi import Query

from app.routes.items import playables_of
from app.routes.lists import cost_of, count_source, options_of, stored_viewer
from app.schemas.playback import NextQuery, NextUp
from app.schemas.values import PathId
from app.serving.context import Context, Trusted
from app.serving.lean import lean
from app.serving.route import api_router
from reelkin.measuring.lists import list_id
from reelkin.models.space import Viewer
from reelkin.recommend.lists import Lists
from reelkin.recommend.viewing.next_up import next_up

router = api_router("Screens")

_NEXT = list_id(None, "next")


@router.get("/users/{user}/next", responses={404: {"description": "There is no such movie."}})
@lean
async def recommend_next(context: Trusted, user: PathId, query: Annotated[NextQuery, Query()]) -> NextUp:
    """The next episode, or else the next unseen part of the series. Then like movies that suit the user."""
    movie, viewer = context.movie_row(query.after, "after"), stored_viewer(context, user, query.explain)
    return await context.run(2 * cost_of(context, viewer, query), _next, context, user, movie, viewer, query)


def _next(context: Context, user: str, movie: int, viewer: Viewer, query: NextQuery) -> NextUp:
    live = context.live
    result = next_up(Lists(live.model, live.catalog, viewer), movie, options_of(context, query, user))
    return {
        "user": user,
        "source": count_source(context, result.personal),
        "model": live.manifest.version,
        "list": _NEXT,
        "items": playables_of(live.catalog, result, query.fields, viewer.history),
    }

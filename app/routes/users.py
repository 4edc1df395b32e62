"""A user's history and neighbors, and erasure."""

from typing import Annotated

from fastapi import Query

from app.routes.events import described
from app.schemas.users import History, Neighbors, NeighborsQuery
from app.schemas.values import PathId
from app.serving.context import KeyHolder, Writer
from app.serving.route import api_router

router = api_router("Users and ratings")


@router.get("/users/{user}/ratings")
def read_ratings(context: KeyHolder, user: PathId) -> History:
    """The build's ratings and events and the live ones, merged, oldest first. An unknown user has none."""
    catalog, history = context.live.catalog, context.live.history(user)
    movies = (catalog.movie(row, ()) for row in history.movies.tolist())
    events = map(described, history.kinds.tolist(), history.stars.tolist(), history.times.tolist())
    return {
        "items": [{"movie": one.id, "title": one.title, **event} for one, event in zip(movies, events, strict=True)]
    }


@router.get("/users/{user}/neighbors")
def read_neighbors(context: KeyHolder, user: PathId, query: Annotated[NeighborsQuery, Query()]) -> Neighbors:
    """The users whose votes make this user's list, nearest first."""
    model, viewer = context.live.model, context.live.viewer(user, context.now)
    if not model.space.knows(viewer):
        return {"items": []}
    rows, similarities = model.space.neighbors(viewer)
    nearest = zip(rows[: query.n].tolist(), similarities, strict=False)
    return {"items": [{"user": model.data.users[row], "similarity": similarity} for row, similarity in nearest]}


@router.delete("/users/{user}", status_code=204)
async def erase_user(context: Writer, user: PathId) -> None:
    """At once the user has no history and is nobody's neighbor. They stay out of later builds and of rollbacks."""
    context.live  # noqa: B018 (which refuses while there is no model)
    await context.service.writer.erase(user)

"""A user's history and neighbors, merging and erasure."""

from typing import Annotated

from fastapi import Query

from app.routes.entries import described
from app.schemas.users import History, HistoryItem, HistoryQuery, Merge, Merged, Neighbors, NeighborsQuery
from app.schemas.values import PathId
from app.serving.context import HistoryReader, KeyHolder, Writer
from app.serving.examples import THROWAWAY
from app.serving.route import api_router
from reelkin.base.errors import FieldError

router = api_router("Users and ratings")


@router.get("/users/{user}/ratings")
def read_ratings(context: HistoryReader, user: PathId, query: Annotated[HistoryQuery, Query()]) -> History:
    """The build's ratings and events and the live ones, merged, oldest first. An unknown user has none."""
    catalog, follower = context.live.catalog, context.service.follower
    reply: History = {"items": []}
    facts = context.live.facts(user)
    facts = facts.compress(context.disclosed(facts["movie"].copy()))
    for row, held in zip(facts["movie"].tolist(), described(facts), strict=True):
        movie = catalog.movie(row, ())
        item: HistoryItem = {"movie": movie.id, "title": movie.title, **held}  # type: ignore[typeddict-item]
        if query.details:
            item["year"] = movie.year
        reply["items"].append(item)
    if query.details and follower.is_up:
        reply["erased"] = follower.call(lambda store: store.has_erased(user))
    return reply


@router.get("/users/{user}/neighbors")
def read_neighbors(context: KeyHolder, user: PathId, query: Annotated[NeighborsQuery, Query()]) -> Neighbors:
    """The users whose votes make this user's list, nearest first."""
    model, viewer = context.live.model, context.live.viewer(user, context.now)
    viewer = viewer._replace(history=viewer.history.without_starts())
    if not model.space.knows(viewer):
        return {"items": []}
    rows, similarities = model.space.neighbors(viewer)
    nearest = zip(rows[: query.n].tolist(), similarities, strict=False)
    return {"items": [{"user": model.data.users[row], "similarity": similarity} for row, similarity in nearest]}


@router.post("/users/{user}/merge")
async def merge_user(context: Writer, user: PathId, body: Merge) -> Merged:
    """Move a visitor's stored history to this user, as at sign-in. Where both know a movie, the newest events hold."""
    context.require_model()
    if body.visitor == user:
        raise FieldError("from", "it is the same user")
    if THROWAWAY & {user, body.visitor}:
        return {"moved": 0}
    await context.service.recorder.merge(user, body.visitor)
    return {"moved": await context.service.writer.merge(user, body.visitor)}


@router.delete("/users/{user}", status_code=204)
async def erase_user(context: Writer, user: PathId) -> None:
    """At once the user has no history and is nobody's neighbor. They stay out of later builds and of rollbacks.

    The visitors who were merged into the user are erased too.
    """
    context.require_model()
    await context.service.writer.erase(user)
    context.service.recorder.forget(user)

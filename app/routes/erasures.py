"""Who has been erased."""

from typing import Annotated

from fastapi import Query

from app.schemas.erasures import Erasures, ErasuresQuery
from app.serving.context import KeyHolder
from app.serving.route import api_router
from reelkin.live.store import LiveStore

router = api_router("Users and ratings")


@router.get("/erasures")
async def list_erasures(context: KeyHolder, query: Annotated[ErasuresQuery, Query()]) -> Erasures:
    """Each erased user with the time of their last erasure, oldest first, so that a site can keep its own record."""
    erasures = await context.service.follower.ask(LiveStore.erasures)
    return {"items": [{"user": one.user, "timestamp": one.time} for one in erasures if one.time > query.after]}

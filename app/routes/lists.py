"""Recommendations, for a stored user and for a visitor."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query

from app.access import Access
from app.call import Call, Reader
from app.routes.items import add_explanations, depth, page_items
from app.schemas.replies import Recommendations
from app.schemas.requests import ListQuery, Visit
from app.schemas.values import PathId
from reelkin.live.records import PASSED_OVER, history_of
from reelkin.ranking import recommend
from reelkin.spaces.base import Viewer

router = APIRouter(tags=["Recommendations"])


@router.get("/users/{user}/recommendations")
def recommend_to_user(call: Reader, user: PathId, query: Annotated[ListQuery, Query()]) -> Recommendations:
    """Movies that the user has not seen, best first. An unknown user gets the popular. `explain` needs a key."""
    if query.explain:
        call.require(Access.PRIVATE)
    return _recommendations(call, user, call.viewer(user), query)


@router.post("/recommendations")
def recommend_to_visitor(call: Reader, body: Visit) -> Recommendations:
    """The same for a history that comes with the request. Nothing is stored."""
    overlay, now, given = call.overlay, call.now, body.ratings
    known, rated_row = overlay.movies.rows, overlay.movies.rated_rows.get
    rows = [rated_row(entry["movie"], PASSED_OVER) for entry in given]
    stars = np.array([entry.get("rating") for entry in given], np.float32)
    times = np.array([now if (time := entry.get("timestamp")) is None else time for entry in given], np.float64)
    call.check_scale(stars, "ratings[{}].rating")
    visitor = overlay.visitor(history_of(np.array(rows, np.int32), stars, times), now)
    reply = _recommendations(call, None, visitor, body)
    passed_over = dict.fromkeys(entry["movie"] for entry in given) if PASSED_OVER in rows else ()
    reply["unknown_movies"] = [movie for movie in passed_over if movie not in known]
    return reply


def _recommendations(call: Call, user: str | None, viewer: Viewer, options: ListQuery) -> Recommendations:
    overlay, offset = call.overlay, options.offset
    allowed = overlay.movies.allowed(options.filters())
    ranked = recommend(overlay.model, viewer, depth(call, offset, options.n), allowed, options.diversity)
    items = page_items(overlay.movies, ranked, offset)
    if options.explain:
        add_explanations(call, viewer, ranked.movies[offset:], items)
    reply: Recommendations = {
        "user": user,
        "source": "personal" if len(viewer.history.movies) else "popular",
        "model": overlay.manifest.version,
        "items": items,
    }
    call.service.metrics.count_answer("recommendations", reply["source"])
    return reply

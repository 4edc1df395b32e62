"""Recommendations, for a stored user and for a visitor."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query

from app.routes.items import add_explanations, depth, page_items
from app.schemas.replies import Recommendations
from app.schemas.requests import ListQuery, MovieRating, Visit
from app.schemas.values import PathId
from app.serving.access import Access
from app.serving.call import PAUSE, Call, Pause, Reader
from reelkin.base.selection import Ranked
from reelkin.live.records import PASSED_OVER, history_of
from reelkin.models.space import Viewer
from reelkin.recommend.rank import recommend

router = APIRouter(tags=["Recommendations"])


@router.get("/users/{user}/recommendations")
def recommend_to_user(call: Reader, user: PathId, query: Annotated[ListQuery, Query()]) -> Recommendations:
    """Movies that the user has not seen, best first. An unknown user gets the popular. `explain` needs a key."""
    if query.explain:
        call.require(Access.PRIVATE)
    viewer = call.viewer(user)
    return _reply(call, user, viewer, _ranked(call, viewer, query), query)


@router.post("/recommendations", response_model=Recommendations)
def recommend_to_visitor(call: Reader, body: Visit) -> Iterator[Pause | Recommendations]:
    """The same for a history that comes with the request. Nothing is stored."""
    return _visit(call, body)


def _visit(call: Call, body: Visit) -> Iterator[Pause | Recommendations]:
    visitor, unknown = _visitor(call, body.ratings)
    body.ratings.clear()  # so that the next request reuses their memory while it is in cache
    yield PAUSE
    ranked = _ranked(call, visitor, body)
    yield PAUSE
    reply = _reply(call, None, visitor, ranked, body)
    reply["unknown_movies"] = unknown
    yield reply


def _visitor(call: Call, given: list[MovieRating]) -> tuple[Viewer, list[str]]:
    """Also returns the movies that are not even in the catalog."""
    live, now = call.live, call.now
    known, rated_row = live.movies.rows, live.movies.rated_rows.get
    rows = [rated_row(entry["movie"], PASSED_OVER) for entry in given]
    stars = np.fromiter([entry.get("rating") for entry in given], np.float32, len(given))
    times = np.fromiter([now if (time := entry.get("timestamp")) is None else time for entry in given], np.float64)
    call.check_scale(stars, "ratings[{}].rating")
    visitor = live.visitor(history_of(np.fromiter(rows, np.int32, len(rows)), stars, times), now)
    passed_over = dict.fromkeys(entry["movie"] for entry in given) if PASSED_OVER in rows else ()
    return visitor, [movie for movie in passed_over if movie not in known]


def _ranked(call: Call, viewer: Viewer, options: ListQuery) -> Ranked:
    live, count = call.live, depth(call, options.offset, options.n)
    return recommend(live.model, viewer, count, live.movies.allowed(options.filters()), options.diversity)


def _reply(call: Call, user: str | None, viewer: Viewer, ranked: Ranked, options: ListQuery) -> Recommendations:
    live, offset = call.live, options.offset
    items = page_items(live.movies, ranked, offset)
    if options.explain:
        add_explanations(call, viewer, ranked.movies[offset:], items)
    reply: Recommendations = {
        "user": user,
        "source": "personal" if len(viewer.history.movies) else "popular",
        "model": live.manifest.version,
        "items": items,
    }
    call.service.metrics.count_answer("recommendations", reply["source"])
    return reply

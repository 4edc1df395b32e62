"""Recommendations, for a stored user and for a visitor."""

from typing import Annotated

import numpy as np
from fastapi import Query

from app.routes.items import add_explanations, page_items, reasons
from app.schemas.lists import ListQuery, Recommendations, SimilarMovies, Visit
from app.schemas.users import MovieRating
from app.schemas.values import PathId
from app.serving.access import Access
from app.serving.context import Context, Public, Trusted
from app.serving.lean import lean
from app.serving.route import api_router
from app.serving.work import estimate
from reelkin.data.history import NO_HISTORY, History
from reelkin.live.records import PASSED_OVER, history_of
from reelkin.models.space import Viewer
from reelkin.recommend.rank import recommend, similar_movies

router = api_router("Recommendations")


@router.get("/users/{user}/recommendations")
@lean
async def recommend_to_user(context: Trusted, user: PathId, query: Annotated[ListQuery, Query()]) -> Recommendations:
    """Movies that the user has not seen, best first. An unknown user gets the popular. `explain` needs a key."""
    if query.explain:
        context.require(Access.KEY)
    viewer = context.live.viewer(user, context.now)
    return await context.run(_cost(viewer, query), _recommend, context, user, viewer, query)


@router.post("/recommendations")
@lean
async def recommend_to_visitor(context: Public, body: Visit) -> Recommendations:
    """The same for a history that comes with the request. Nothing is stored."""
    visitor, unknown = _visitor(context, body.ratings)
    reply = await context.run(_cost(visitor, body), _recommend, context, None, visitor, body)
    reply["unknown_movies"] = unknown
    return reply


@router.get("/movies/{movie}/similar")
async def find_similar_movies(context: Public, movie: PathId, query: Annotated[ListQuery, Query()]) -> SimilarMovies:
    """Movies with a like audience. `explain` speaks for someone who has watched this movie alone."""
    cost = estimate(lists=1, depth=query.offset + query.n, explained=query.n * query.explain)
    return await context.run(cost, _similar, context, movie, query)


def _cost(viewer: Viewer, options: ListQuery) -> float:
    history, explained = len(viewer.history.movies), options.n * options.explain
    return estimate(history=history, lists=1, depth=options.offset + options.n, explained=explained)


def _visitor(context: Context, given: list[MovieRating]) -> tuple[Viewer, list[str]]:
    """Also returns the movies that are not even in the catalog."""
    live, now = context.live, context.now
    known, rated_row = live.movies.rows, live.movies.rated_rows.get
    rows = [rated_row(entry["movie"], PASSED_OVER) for entry in given]
    stars = np.fromiter([entry.get("rating") for entry in given], np.float32, len(given))
    times = np.fromiter([now if (time := entry.get("timestamp")) is None else time for entry in given], np.float64)
    context.check_scale(stars, "ratings[{}].rating")
    visitor = live.visitor(history_of(np.fromiter(rows, np.int32, len(rows)), stars, times), now)
    passed_over = dict.fromkeys(entry["movie"] for entry in given) if PASSED_OVER in rows else ()
    return visitor, [movie for movie in passed_over if movie not in known]


def _recommend(context: Context, user: str | None, viewer: Viewer, options: ListQuery) -> Recommendations:
    live, offset = context.live, options.offset
    allowed = live.movies.allowed(options.filters())
    ranked = recommend(live.model, viewer, offset + options.n, allowed, options.diversity)
    items = page_items(live.movies, ranked, offset)
    if options.explain:
        add_explanations(context, viewer, ranked.movies[offset:], items)
    reply: Recommendations = {
        "user": user,
        "source": "personal" if len(viewer.history.movies) else "popular",
        "model": live.manifest.version,
        "items": items,
    }
    context.service.metrics.count_answer("recommendations", reply["source"])
    return reply


def _similar(context: Context, movie: str, query: ListQuery) -> SimilarMovies:
    live, row, count = context.live, context.movie_row(movie), query.offset + query.n
    model, movies = live.model, live.movies
    allowed, rated = movies.allowed(query.filters()), movie in movies.rated_rows
    watched = History.of([row], times=context.now)
    viewer = live.visitor(watched if rated else NO_HISTORY, context.now)
    if rated:
        ranked = similar_movies(model, row, count, allowed, query.diversity)
    else:
        ranked = recommend(model, viewer, count, allowed, query.diversity)
    items = page_items(movies, ranked, query.offset)
    if query.explain:
        add_explanations(context, viewer, ranked.movies[query.offset :], items)
        for item in items:
            item["because"] = reasons(movies, [(row, item["score"])] if rated and item["score"] > 0 else [])
    version = live.manifest.version
    return {"movie": movie, "source": "similar" if rated else "popular", "model": version, "items": items}

"""Recommendations for a stored user and for a visitor, and similar movies."""

from typing import Annotated

from fastapi import Query

from app.routes.items import items_of
from app.routes.visitors import visitor_of
from app.schemas.lists import (
    ListBody,
    ListQuery,
    ListSource,
    Recommendations,
    SimilarMovies,
    SimilarQuery,
    Visit,
)
from app.schemas.values import PathId
from app.serving.access import Access
from app.serving.context import Context, Public, Trusted
from app.serving.lean import lean, next_turn
from app.serving.route import api_router
from app.serving.work import estimate
from reelkin.data.history import NO_HISTORY, History
from reelkin.measuring.lists import list_id
from reelkin.models.space import Viewer
from reelkin.recommend.lists import Lists, recommend
from reelkin.recommend.options import ListOptions
from reelkin.recommend.rules.applying import WIDE
from reelkin.recommend.rules.caps import DEEPEST, SERIES

router = api_router("Recommendations")

_RECOMMENDATIONS, _SIMILAR = list_id(None, "recommendations"), list_id(None, "similar")


@router.get("/users/{user}/recommendations")
@lean
async def recommend_to_user(context: Trusted, user: PathId, query: Annotated[ListQuery, Query()]) -> Recommendations:
    """Movies that the user has not seen, best first. An unknown user gets what is trending. `explain` needs a key."""
    viewer = stored_viewer(context, user, query.explain)
    return await context.run(cost_of(context, viewer, query), _recommend, context, user, viewer, query)


@router.post("/users/{user}/recommendations")
@lean
async def recommend_to_user_by_body(context: Trusted, user: PathId, body: ListBody) -> Recommendations:
    """The same, with the options in a body. Nothing is stored."""
    viewer = stored_viewer(context, user, body.explain)
    return await context.run(cost_of(context, viewer, body), _recommend, context, user, viewer, body)


@router.post("/recommendations")
@lean
async def recommend_to_visitor(context: Public, body: Visit) -> Recommendations:
    """The same for a history that comes with the request. Nothing is stored."""
    visitor, unknown = visitor_of(context, body.ratings)
    body.ratings.clear()  # so that the next request reuses their memory while it is in cache
    await next_turn()
    reply = await context.run(cost_of(context, visitor, body), _recommend, context, None, visitor, body)
    reply["unknown_movies"] = unknown
    return reply


@router.get("/movies/{movie}/similar")
@lean
async def find_similar_movies(context: Public, movie: PathId, query: Annotated[SimilarQuery, Query()]) -> SimilarMovies:
    """Movies with a like audience or like details. An episode stands for its show.

    `explain` and `min_rating` speak for `user`, or else for someone who has watched this movie alone.
    """
    if query.user is not None:
        context.require(Access.TRUSTED)
    row = context.live.catalog.shows.title(context.movie_row(movie))
    if query.user is None:
        predicts = query.explain or query.min_rating is not None
        viewer = context.live.visitor(History.of([row], times=context.now) if predicts else NO_HISTORY, context.now)
    else:
        viewer = stored_viewer(context, query.user, query.explain)
    return await context.run(cost_of(context, viewer, query), _similar, context, row, viewer, query)


def stored_viewer(context: Context, user: str, explained: bool) -> Viewer:
    """Explanations quote a user's ratings, so they need a key as the history itself does."""
    if explained:
        context.require(Access.HISTORY)
    return context.viewer(user)


def cost_of(context: Context, viewer: Viewer, query: ListQuery, *, proved: bool = True) -> float:
    """With `min_rating`, every movie may have to be predicted. A hundred of those take as long as one entry.

    Reasons are dear only where they are `proved`, by making the list again.
    """
    history, depth, explained = len(viewer.history.movies), query.offset + query.n, query.n * query.explain
    movies, depth = len(context.live.catalog), depth + WIDE * (bool(query.novelty) + 2 * bool(query.boost))
    entries = 0 if query.min_rating is None else movies // 100
    if not proved:
        explained, entries = 0, entries + 5 * explained
    if query.max_per and query.max_per.keys() != {SERIES}:  # most movies may share a value, and be tried at each place
        depth, entries = depth + DEEPEST, entries + 10 * (query.offset + query.n)
    return estimate(history=history, lists=1, depth=depth, movies=movies, explained=explained, entries=entries)


def options_of(context: Context, query: ListQuery, user: str | None = None) -> ListOptions:
    """Refuses an attribute that the catalog lacks or the caller may not see."""
    visible = context.visible_attributes if query.explain else ()
    options = query.options(context.filters(query), visible, user, context.now)
    if query.boost or query.max_per:
        options.check_rules(context.live.catalog, context.visible_in(query))
    return options


def count_source(context: Context, personal: bool) -> ListSource:
    source: ListSource = "personal" if personal else "popular"
    context.service.metrics.count_answer("recommendations", source)
    return source


def _recommend(context: Context, user: str | None, viewer: Viewer, query: ListQuery) -> Recommendations:
    live = context.live
    result = recommend(live.model, live.catalog, viewer, options_of(context, query, user))
    items, source = items_of(live.catalog, result, query.fields, viewer.history), count_source(context, result.personal)
    return {"user": user, "source": source, "model": live.manifest.version, "list": _RECOMMENDATIONS, "items": items}


def _similar(context: Context, movie: int, viewer: Viewer, query: SimilarQuery) -> SimilarMovies:
    live = context.live
    result = Lists(live.model, live.catalog, viewer).similar(movie, options_of(context, query, query.user))
    return {
        "movie": live.catalog.id(movie),
        "source": "similar" if result.personal else "popular",
        "model": live.manifest.version,
        "list": _SIMILAR,
        "items": items_of(live.catalog, result, query.fields, viewer.history),
    }

"""A user's ratings and neighbors, and erasure."""

from typing import Annotated

import numpy as np
from fastapi import Query

from app.schemas.users import History, Neighbors, NeighborsQuery, NewRating, NewRatings, StoredRating, StoredRatings
from app.schemas.values import PathId
from app.serving.context import KeyHolder, Writer
from app.serving.lean import lean
from app.serving.route import api_router
from reelkin.live.records import Rating

router = api_router("Users and ratings")


@router.get("/users/{user}/ratings")
def read_ratings(context: KeyHolder, user: PathId) -> History:
    """The build's ratings and the live ones, merged, oldest first. An unknown user has none."""
    movies = context.live.movies
    return {
        "items": [
            {"movie": movie, "title": movies.title(movie), "rating": stars, "timestamp": time}
            for movie, stars, time in context.live.ratings(user)
        ]
    }


@router.get("/users/{user}/neighbors")
def read_neighbors(context: KeyHolder, user: PathId, query: Annotated[NeighborsQuery, Query()]) -> Neighbors:
    """The users whose votes make this user's list, nearest first."""
    model, viewer = context.live.model, context.live.viewer(user, context.now)
    if not len(viewer.history.movies):
        return {"items": []}
    rows, similarities = model.space.neighbors(viewer)
    nearest = zip(rows[: query.n].tolist(), similarities, strict=False)
    return {"items": [{"user": model.data.users[row], "similarity": similarity} for row, similarity in nearest]}


@router.put("/users/{user}/ratings/{movie}")
@lean
async def rate_movie(context: Writer, user: PathId, movie: PathId, body: NewRating) -> StoredRating:
    """Store a rating, or with no rating a watch. It is on disk before the reply, and counts at once."""
    context.movie_row(movie)
    context.check_scale(np.array([body.rating], np.float32), "rating")
    time = context.now if body.timestamp is None else body.timestamp
    await context.service.writer.write(
        lambda store: store.rate([(user, Rating(movie, body.rating, time))], context.now)
    )
    return {"user": user, "movie": movie, "rating": body.rating, "timestamp": time}


@router.delete("/users/{user}/ratings/{movie}", status_code=204)
async def remove_rating(context: Writer, user: PathId, movie: PathId) -> None:
    """Remove a rating, whether it came live or from the input file."""
    # After a rollback, a history can hold a movie that the model does not know.
    if movie not in context.live.movies.rows and all(rating.movie != movie for rating in context.live.ratings(user)):
        context.movie_row(movie)
    await context.service.writer.write(lambda store: store.remove(user, movie, context.now))


@router.post("/ratings", responses={404: {"description": "A movie is unknown, so nothing was stored."}})
async def rate_movies(context: Writer, body: NewRatings) -> StoredRatings:
    """Store many ratings: all of them or none."""
    ratings = [Rating(entry["movie"], entry.get("rating"), entry.get("timestamp")) for entry in body.ratings]
    for at, rating in enumerate(ratings):
        context.movie_row(rating.movie, f"ratings[{at}].movie")
    context.check_scale(np.array([rating.stars for rating in ratings], np.float32), "ratings[{}].rating")
    await context.service.writer.write(
        lambda store: store.rate(zip((entry["user"] for entry in body.ratings), ratings, strict=True), context.now)
    )
    return {"stored": len(ratings)}


@router.delete("/users/{user}", status_code=204)
async def erase_user(context: Writer, user: PathId) -> None:
    """At once the user has no history and is nobody's neighbor. They stay out of later builds and of rollbacks."""
    await context.service.writer.write(lambda store: store.erase(user))

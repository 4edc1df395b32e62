"""A user's ratings and neighbors, and erasure."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query

from app.schemas.replies import History, Neighbors, StoredRating, StoredRatings
from app.schemas.requests import NeighborsQuery, NewRating, NewRatings
from app.schemas.values import PathId
from app.serving.call import KeyHolder, Writer
from reelkin.live.records import Rating

router = APIRouter(tags=["Users and ratings"])


@router.get("/users/{user}/ratings")
def read_ratings(call: KeyHolder, user: PathId) -> History:
    """The build's ratings and the live ones, merged, oldest first. An unknown user has none."""
    call.leave_loop()
    movies = call.live.movies
    return {
        "items": [
            {"movie": movie, "title": movies.title(movie), "rating": stars, "timestamp": time}
            for movie, stars, time in call.live.ratings(user)
        ]
    }


@router.get("/users/{user}/neighbors")
def read_neighbors(call: KeyHolder, user: PathId, query: Annotated[NeighborsQuery, Query()]) -> Neighbors:
    """The users whose votes make this user's list, nearest first."""
    model, viewer = call.live.model, call.viewer(user)
    if not len(viewer.history.movies):
        return {"items": []}
    rows, similarities = model.space.neighbors(viewer)
    nearest = zip(rows[: query.n].tolist(), similarities, strict=False)
    return {"items": [{"user": model.data.users[row], "similarity": similarity} for row, similarity in nearest]}


@router.put("/users/{user}/ratings/{movie}")
def rate_movie(call: Writer, user: PathId, movie: PathId, body: NewRating) -> StoredRating:
    """Store a rating, or with no rating a watch. It is on disk before the reply, and counts at once."""
    call.movie_row(movie)
    call.check_scale(np.array([body.rating], np.float32), "rating")
    time = call.now if body.timestamp is None else body.timestamp
    call.service.store.rate([(user, Rating(movie, body.rating, time))], call.now)
    return {"user": user, "movie": movie, "rating": body.rating, "timestamp": time}


@router.delete("/users/{user}/ratings/{movie}", status_code=204)
def remove_rating(call: Writer, user: PathId, movie: PathId) -> None:
    """Remove a rating, whether it came live or from the input file."""
    # After a rollback, a history can hold a movie that the model does not know.
    if movie not in call.live.movies.rows and all(rating.movie != movie for rating in call.live.ratings(user)):
        call.movie_row(movie)
    call.service.store.remove(user, movie, call.now)


@router.post("/ratings", responses={404: {"description": "A movie is unknown, so nothing was stored."}})
def rate_movies(call: Writer, body: NewRatings) -> StoredRatings:
    """Store many ratings: all of them or none."""
    ratings = [Rating(entry["movie"], entry.get("rating"), entry.get("timestamp")) for entry in body.ratings]
    for at, rating in enumerate(ratings):
        call.movie_row(rating.movie, f"ratings[{at}].movie")
    call.check_scale(np.array([rating.stars for rating in ratings], np.float32), "ratings[{}].rating")
    call.service.store.rate(zip((entry["user"] for entry in body.ratings), ratings, strict=True), call.now)
    return {"stored": len(ratings)}


@router.delete("/users/{user}", status_code=204)
def erase_user(call: Writer, user: PathId) -> None:
    """At once the user has no history and is nobody's neighbor. They stay out of later builds and of rollbacks."""
    call.service.store.erase(user)

"""The rating that a user would give a movie."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query

from app.schemas.replies import Prediction, Predictions, short
from app.schemas.requests import PairQuery, Pairs
from app.serving.call import Call, Reader
from reelkin.recommend.predict import predict, predict_unrated

_LONG_BATCH = 30
_NO_RATINGS: dict[int | str, dict[str, Any]] = {409: {"description": "The model was built from watches alone."}}

router = APIRouter(tags=["Predictions"], responses=_NO_RATINGS)


@router.get("/predict", responses={404: {"description": "There is no such movie."}})
def predict_rating(call: Reader, query: Annotated[PairQuery, Query()]) -> Prediction:
    """A rating within the data's scale. An unknown user, or a movie that nobody has rated, gets the baseline."""
    call.movie_row(query.movie)
    (prediction,) = _predictions(call, query.user, [query.movie])
    call.service.metrics.count_answer("predictions", prediction["source"])
    return prediction


@router.post("/predict")
def predict_ratings(call: Reader, body: Pairs) -> Predictions:
    """Many at once, in the order given. An unknown movie has a null rating."""
    call.leave_loop(when=len(body.pairs) > _LONG_BATCH)
    by_user = defaultdict(list)
    for pair in body.pairs:
        by_user[pair["user"]].append(pair["movie"])
    answers = {user: iter(list(_predictions(call, user, movies))) for user, movies in by_user.items()}
    predictions = [next(answers[pair["user"]]) for pair in body.pairs]
    for prediction in predictions:
        call.service.metrics.count_answer("predictions", prediction["source"])
    return {"predictions": predictions}


def _predictions(call: Call, user: str, movie_ids: list[str]) -> Iterator[Prediction]:
    live, viewer = call.live, call.viewer(user)
    movies, version = live.movies, live.manifest.version
    rows = [movies.rated_rows[movie] for movie in movie_ids if movie in movies.rated_rows]
    ratings, neighbors, personal = predict(live.model, viewer, np.array(rows, np.int32))
    at, unrated = 0, None
    for movie in movie_ids:
        prediction: Prediction = {
            "user": user,
            "movie": movie,
            "rating": None,
            "source": "unknown",
            "neighbors": 0,
            "model": version,
        }
        if movie in movies.rated_rows:
            prediction["rating"], prediction["neighbors"] = ratings[at], neighbors[at]
            prediction["source"] = "personal" if personal[at] else "baseline"
            at += 1
        elif movie in movies.rows:
            unrated = short(predict_unrated(live.model, viewer)) if unrated is None else unrated
            prediction["rating"], prediction["source"] = unrated, "baseline"
        yield prediction

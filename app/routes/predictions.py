"""The rating that a user would give a movie."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from fastapi import Query

from app.schemas.predictions import PairQuery, Pairs, Prediction, Predictions
from app.schemas.values import short
from app.serving.context import Context, Trusted
from app.serving.lean import lean
from app.serving.route import api_router
from app.serving.work import estimate
from reelkin.recommend.predict import predict, predict_unrated

_NO_RATINGS: dict[int | str, dict[str, Any]] = {409: {"description": "The model was built from watches alone."}}

router = api_router("Predictions", responses=_NO_RATINGS)


@router.get("/predict", responses={404: {"description": "There is no such movie."}})
@lean
async def predict_rating(context: Trusted, query: Annotated[PairQuery, Query()]) -> Prediction:
    """A rating within the data's scale. An unknown user, or a movie that nobody has rated, gets the baseline."""
    context.movie_row(query.movie)
    (prediction,) = _predictions(context, query.user, [query.movie])
    context.service.metrics.count_answer("predictions", prediction["source"])
    return prediction


@router.post("/predict")
async def predict_ratings(context: Trusted, body: Pairs) -> Predictions:
    """Many at once, in the order given. An unknown movie has a null rating."""
    return await context.run(estimate(entries=len(body.pairs)), _batch, context, body)


def _batch(context: Context, body: Pairs) -> Predictions:
    by_user = defaultdict(list)
    for pair in body.pairs:
        by_user[pair["user"]].append(pair["movie"])
    answers = {user: iter(list(_predictions(context, user, movies))) for user, movies in by_user.items()}
    predictions = [next(answers[pair["user"]]) for pair in body.pairs]
    for prediction in predictions:
        context.service.metrics.count_answer("predictions", prediction["source"])
    return {"predictions": predictions}


def _predictions(context: Context, user: str, movie_ids: list[str]) -> Iterator[Prediction]:
    live, viewer = context.live, context.live.viewer(user, context.now)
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

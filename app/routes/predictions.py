"""The rating that a user would give a movie."""

from typing import Annotated

import numpy as np
from fastapi import Query

from app.schemas.predictions import Pair, PairQuery, Pairs, Prediction, Predictions
from app.serving.context import Context, Trusted
from app.serving.lean import lean
from app.serving.route import Refusals, api_router
from app.serving.work import estimate
from reelkin.base.live_ids import UNKNOWN
from reelkin.models.space import Predictions as Predicted
from reelkin.recommend.predict import predict

_NO_RATINGS: Refusals = {409: {"description": "The model was built from watches alone."}}

router = api_router("Predictions", responses=_NO_RATINGS)


@router.get("/predict", responses={404: {"description": "There is no such movie."}})
@lean
async def predict_rating(context: Trusted, query: Annotated[PairQuery, Query()]) -> Prediction:
    """A rating within the data's scale. An unknown user gets the baseline. An episode stands for its show."""
    live, user = context.live, query.user
    rows = np.array([live.catalog.shows.title(context.movie_row(query.movie))], np.int32)
    viewer = context.viewer(user)
    predicted = await context.run(estimate(history=len(viewer.history.movies)), predict, live.model, viewer, rows)
    return _prediction(context, user, query.movie, predicted, 0)


@router.post("/predict")
async def predict_ratings(context: Trusted, body: Pairs) -> Predictions:
    """Many at once, in the order given. An unknown movie has a null rating."""
    return await context.run(estimate(entries=len(body.pairs)), _predict_pairs, context, body.pairs)


def _predict_pairs(context: Context, pairs: list[Pair]) -> Predictions:
    """The model is asked once for each user."""
    live = context.live
    rows = context.movie_rows([pair["movie"] for pair in pairs])
    places_of: dict[str, list[int]] = {}
    for place, pair in enumerate(pairs):
        places_of.setdefault(pair["user"], []).append(place)
    answers: dict[int, tuple[Predicted | None, int]] = {}
    for user, places in places_of.items():
        known = [place for place in places if rows[place] != UNKNOWN]
        predicted = predict(live.model, context.viewer(user), live.catalog.shows.titles(rows[known]))
        answers |= {place: (predicted, at) for at, place in enumerate(known)}
    return {
        "predictions": [
            _prediction(context, pair["user"], pair["movie"], *answers.get(place, (None, 0)))
            for place, pair in enumerate(pairs)
        ]
    }


def _prediction(context: Context, user: str, movie: str, predicted: Predicted | None, at: int) -> Prediction:
    """The reply for the entry of `predicted` at that position, or for an unknown movie if there is none."""
    prediction: Prediction = {
        "user": user,
        "movie": movie,
        "rating": None if predicted is None else predicted.ratings[at],
        "source": "unknown" if predicted is None else "personal" if predicted.personal[at] else "baseline",
        "neighbors": 0 if predicted is None else predicted.neighbors[at],
        "model": context.live.manifest.version,
    }
    context.service.metrics.count_answer("predictions", prediction["source"])
    return prediction

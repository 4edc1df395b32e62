"""From a result to the items of a reply."""

import math
from collections.abc import Sequence
from typing import cast

import orjson

from app.schemas.items import Cause, Item
from app.schemas.values import short
from reelkin.catalog.live import LiveCatalog
from reelkin.data.history import NO_HISTORY, History
from reelkin.recommend.explain import Explanation
from reelkin.recommend.lists import Result


def items_of(
    catalog: LiveCatalog, result: Result, fields: Sequence[str] | None, history: History = NO_HISTORY
) -> list[Item]:
    """Plain ones come as ready-made JSON, which only the reply's writer can read."""
    if not (fields or result.explanations):
        return cast(list[Item], orjson.Fragment(catalog.items_json(result.movies, result.scores)))
    items = catalog.items(result.movies, result.scores, fields)
    if result.explanations:
        _add_explanations(items, result.explanations, catalog, history)
    return items


def _add_explanations(
    items: list[Item], explanations: list[Explanation], catalog: LiveCatalog, history: History
) -> None:
    stars = dict(zip(history.movies.tolist(), history.stars.tolist(), strict=True))

    def cause(row: int, contribution: float) -> Cause:
        movie, rating = catalog.movie(row, ()), stars.get(row, math.nan)
        given = None if math.isnan(rating) else short(rating)
        return {"movie": movie.id, "title": movie.title, "rating": given, "contribution": short(contribution)}

    for item, (rating, neighbors, reason, because, taste) in zip(items, explanations, strict=True):
        item["predicted_rating"] = None if rating is None else short(rating)
        item["reason"] = reason
        item["because"] = [cause(row, contribution) for row, contribution in because]
        item["neighbors"] = neighbors
        if taste:
            item["attribute"], item["value"] = taste

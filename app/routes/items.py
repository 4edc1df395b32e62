"""From ranked rows to the items of a reply."""

import math
from collections.abc import Sequence
from typing import cast

import orjson

from app.schemas.items import Cause, Item
from app.schemas.values import short
from reelkin.base.selection import Ranked
from reelkin.catalog.live import LiveCatalog
from reelkin.data.history import NO_HISTORY, History
from reelkin.recommend.explain import Explanation


def page_items(
    catalog: LiveCatalog, ranked: Ranked, offset: int, fields: Sequence[str] | None,
    explanations: list[Explanation] | None = None, history: History = NO_HISTORY,
) -> list[Item]:  # fmt: skip
    """Plain ones come as ready-made JSON, which only the reply's writer can read."""
    movies, scores = (ranked.movies[offset:], ranked.scores[offset:]) if offset else ranked
    if not (fields or explanations):
        return cast(list[Item], orjson.Fragment(catalog.items_json(movies, scores)))
    items = catalog.items(movies, scores, fields)
    if explanations:
        _add_explanations(items, explanations, catalog, history)
    return items


def _add_explanations(
    items: list[Item], explanations: list[Explanation], catalog: LiveCatalog, history: History
) -> None:
    """A movie that no list may hold is not named as a cause either."""
    stars = dict(zip(history.movies.tolist(), history.stars.tolist(), strict=True))

    def cause(row: int, contribution: float) -> Cause:
        movie, rating = catalog.movie(row, ()), stars.get(row, math.nan)
        given = None if math.isnan(rating) else short(rating)
        return {"movie": movie.id, "title": movie.title, "rating": given, "contribution": short(contribution)}

    for item, (rating, reason, because, neighbors) in zip(items, explanations, strict=True):
        item["predicted_rating"] = None if rating is None else short(rating)
        item["reason"] = reason
        item["because"] = [cause(row, contribution) for row, contribution in because if catalog.is_shown(row)]
        item["neighbors"] = neighbors

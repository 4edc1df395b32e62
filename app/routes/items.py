"""From a result to the items of a reply."""

import math
from collections.abc import Sequence
from typing import cast

import orjson

from app.schemas.items import Cause, Item
from app.schemas.playback import Playable
from app.schemas.values import short, to_json
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import Value
from reelkin.data.history import NO_HISTORY, History
from reelkin.recommend.explain import Explanation
from reelkin.recommend.options import Result

_REMEMBERED = 16_384  # movies whose JSON is kept


def items_of(
    catalog: LiveCatalog, result: Result, fields: Sequence[str] | None, history: History = NO_HISTORY
) -> list[Item]:
    """Plain ones come as ready-made JSON, which only the reply's writer can read."""
    text = _items_json(catalog, result)
    if not (fields or result.explanations or result.progress):
        return cast("list[Item]", orjson.Fragment(text))
    items: list[Item] = orjson.loads(text)
    if fields:
        for row, item in zip(result.movies.tolist(), items, strict=True):
            item["attributes"] = _attributes(catalog, row, fields)
    if result.explanations:
        _add_explanations(items, result.explanations, catalog, history)
    return items


def playables_of(
    catalog: LiveCatalog, result: Result, fields: Sequence[str] | None, history: History
) -> list[Playable]:
    """An episode says where it belongs, and takes from its show the attributes that it lacks."""
    items, shows = cast("list[Playable]", items_of(catalog, result, fields, history)), catalog.shows
    for at, progress in enumerate(result.progress or ()):
        item, row = items[at], result.movies.item(at)
        item["progress"] = short(progress)
        if (parent := shows.title(row)) != row:
            show = catalog.movie(parent, ())
            item["show"] = {"movie": show.id, "title": show.title, "year": show.year, "genres": show.genres}
            item["season"], item["episode"] = _number(shows.seasons.item(row)), _number(shows.numbers.item(row))
            if fields:
                item["attributes"] = _attributes(catalog, parent, fields) | item["attributes"]
    return items


def _items_json(catalog: LiveCatalog, result: Result) -> bytes:
    """Joined from each movie's JSON up to its score, which is kept, since the same movies are listed so often."""
    openings = catalog.derived(_no_openings, "title", "year", "genres")
    scores = to_json(result.scores)[1:-1].split(b",")
    items = [
        (openings.get(row) or _opening(catalog, row, openings)) + score
        for row, score in zip(result.movies.tolist(), scores, strict=False)
    ]
    return b"[%b}]" % b"},".join(items) if items else b"[]"


def _no_openings(_catalog: LiveCatalog) -> dict[int, bytes]:
    return {}


def _opening(catalog: LiveCatalog, row: int, openings: dict[int, bytes]) -> bytes:
    if len(openings) >= _REMEMBERED:
        openings.clear()
    movie = catalog.movie(row, ())
    item = {"movie": movie.id, "title": movie.title, "year": movie.year, "genres": movie.genres}
    opening = openings[row] = to_json(item)[:-1] + b',"score":'
    return opening


def _attributes(catalog: LiveCatalog, row: int, fields: Sequence[str]) -> dict[str, Value]:
    return {name: value for name in fields if (value := catalog.value(row, name)) is not None}


def _number(value: float) -> float | None:
    return None if math.isnan(value) else int(value) if value.is_integer() else value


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

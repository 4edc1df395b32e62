"""From ranked rows to the items of a reply."""

from app.schemas.items import Item, Reason
from app.schemas.values import short
from app.serving.context import Context
from reelkin.base.arrays import Rows
from reelkin.base.selection import Ranked
from reelkin.catalog.live import Movies
from reelkin.models.space import Viewer
from reelkin.recommend.explain import explain


def page_items(movies: Movies, ranked: Ranked, offset: int) -> list[Item]:
    details = map(movies.details.__getitem__, ranked.movies[offset:].tolist())
    return [
        {"movie": movie, "title": title, "year": year, "genres": genres, "score": score}
        for (movie, title, year, genres, _), score in zip(details, ranked.scores[offset:], strict=True)
    ]


def add_explanations(context: Context, viewer: Viewer, rows: Rows, items: list[Item]) -> None:
    if not items:
        return
    movies = context.live.movies
    for item, (rating, because, neighbors) in zip(items, explain(context.live.model, viewer, rows), strict=True):
        item["predicted_rating"] = None if rating is None else short(rating)
        item["because"] = reasons(movies, because)
        item["neighbors"] = neighbors


def reasons(movies: Movies, shares: list[tuple[int, float]]) -> list[Reason]:
    found = ((movies.details[row], share) for row, share in shares)
    return [
        {"movie": movie.id, "title": movie.title, "contribution": short(share)}
        for movie, share in found
        if not movie.hidden
    ]

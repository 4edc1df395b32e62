"""From ranked rows to the items of a reply."""

from app.schemas.replies import Item, Reason, short
from app.serving.call import Call
from reelkin.base.arrays import Rows
from reelkin.base.selection import Ranked
from reelkin.catalog.live import Movies
from reelkin.models.space import Viewer
from reelkin.recommend.explain import explain

_LONG_LIST = 200
_LONG_EXPLANATION = 10_000  # items times movies in the history


def depth(call: Call, offset: int, n: int) -> int:
    """How many movies a page needs ranked."""
    call.leave_loop(when=offset + n > _LONG_LIST)
    return offset + n


def page_items(movies: Movies, ranked: Ranked, offset: int) -> list[Item]:
    details = map(movies.details.__getitem__, ranked.movies[offset:].tolist())
    return [
        {"movie": movie, "title": title, "year": year, "genres": genres, "score": score}
        for (movie, title, year, genres, _), score in zip(details, ranked.scores[offset:], strict=True)
    ]


def add_explanations(call: Call, viewer: Viewer, rows: Rows, items: list[Item]) -> None:
    call.leave_loop(when=len(rows) * len(viewer.history.movies) > _LONG_EXPLANATION)
    if not items:
        return
    movies = call.live.movies
    for item, (rating, because, neighbors) in zip(items, explain(call.live.model, viewer, rows), strict=True):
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

"""A request for every route that reads, and for each of its options. What the data lacks is not asked about."""

import csv
import io
from collections.abc import Callable
from typing import Any, get_args

from benchmarks.client import Request, get, path_of
from benchmarks.draws import FAMILY, Draws
from reelkin.recommend.rows import RowKind

Makers = dict[str, Callable[[], Request]]  # by the name of a row of the table

BATCH = 100


def reads(draw: Draws) -> Makers:
    makers = {}
    for name, options in _list_options(draw).items():
        makers |= _lists(draw, name, options)
    return makers | _screens(draw) | _catalog(draw) | _others(draw)


def _list_options(draw: Draws) -> dict[str, dict[str, Any]]:
    options = {
        "": {},
        "`n=100`": {"n": 100},
        "`offset=100`": {"offset": 100},
        "`explain`": {"explain": True},
        "`diversity`": {"diversity": 0.5},
        "`novelty`": {"novelty": 0.5},
        "`rotation`": {"rotation": 0.5, "seed": "monday"},
        "`pin`": {"pin": draw.movies(3)},
        "`exclude` 100": {"exclude": draw.movies(BATCH)},
        "`only` 100, `include_seen`": {"only": draw.movies(BATCH), "include_seen": True},
    }
    if genres := draw.details().genres:
        options["genre and years"] = {"genre": genres[:1], "year_from": 1990, "year_to": 2005}
        options["`boost`"] = {"boost": [{"where": {"genres": genres[0]}, "factor": 2}]}
        options["`max_per`"] = {"max_per": {"series": 1} | ({"directors": 1} if draw.has("directors") else {})}
    if draw.has("regions", "certification"):
        options |= {"`where`": {"where": FAMILY}, "`fields`": {"fields": ["regions", "certification"]}}
    if scale := draw.data.scale:
        options["`min_rating`"] = {"min_rating": scale.highest - scale.span / 4}
    return options


def _lists(draw: Draws, name: str, options: dict[str, Any]) -> Makers:
    makers: Makers = {
        "User's list": lambda: get("users", draw.user(), "recommendations", **options),
        "Visitor's list": lambda: Request("POST", "/recommendations", {"ratings": draw.visit(), **options}),
        "User's home": lambda: get("users", draw.user(), "home", **options),
        "Similar, for a user": lambda: get("movies", draw.movie(), "similar", user=draw.user(), **options),
        "Group of four": lambda: Request("POST", "/groups/recommendations", {"users": draw.users(4), **options}),
    }
    return {f"{route}: {name}".removesuffix(": "): make for route, make in makers.items()}


def _screens(draw: Draws) -> Makers:
    def one_row(kind: str) -> Callable[[], Request]:
        row = {"kind": kind} | {"chosen": {"only": draw.movies(10)}, "sorted": {"sort": "-year"}}.get(kind, {})
        return lambda: Request("POST", path_of("users", draw.user(), "home"), {"rows": [row]})

    return {
        "User's list, options in a body": lambda: Request("POST", path_of("users", draw.user(), "recommendations"), {}),
        "Unknown user's list": lambda: get("users", "nobody", "recommendations"),
        "Unknown user's home": lambda: get("users", "nobody", "home"),
        "Visitor's home": lambda: Request("POST", "/home", {"ratings": draw.visit()}),
        "Preview of a page": lambda: Request("POST", "/preview", {"user": draw.user()}),
        **{f"One row: `{kind}`": one_row(kind) for kind in get_args(RowKind)},
        "Similar": lambda: get("movies", draw.movie(), "similar"),
        "Next": lambda: get("users", draw.user(), "next", after=draw.playable()),
        "Audience of 500": lambda: get("movies", draw.movie(), "audience", n=500),
    }


def _catalog(draw: Draws) -> Makers:
    def chart(sort: str) -> Callable[[], Request]:
        return lambda: get("movies", sort=sort)

    def title() -> str:
        return draw.details().title or "untitled"

    def letterboxd_export() -> str:
        rows = [("2020-01-01", movie.title, movie.year, "", 4) for movie in (draw.details() for _ in range(BATCH))]
        csv.writer(text := io.StringIO()).writerows([("Date", "Name", "Year", "Letterboxd URI", "Rating"), *rows])
        return text.getvalue()

    makers = {f"Chart: `{sort}`": chart(sort) for sort in ("trending", "popular", "new", "top_rated", "-year")}
    makers |= {"One movie": lambda: get("movies", draw.movie()), "Attributes": lambda: get("attributes")}
    if draw.details().title:
        makers |= {
            "Search: a title": lambda: get("movies", q=title()),
            "Search: three letters": lambda: get("movies", q=title()[:3]),
            "Search: a typo": lambda: get("movies", q=(text := title())[:3] + text[4:]),
            "Search: for a user": lambda: get("movies", q=title()[:8], user=draw.user()),
            "Search: sorted": lambda: get("movies", q=title()[:8], sort="new"),
            f"Import {BATCH} films": lambda: Request("POST", "/imports?filename=ratings.csv", letterboxd_export()),
        }
    if draw.has("cast", "plot"):
        makers["Search: a name"] = lambda: get("movies", q=draw.words("cast", 2))
        makers["Search: six words of a plot"] = lambda: get("movies", q=draw.words("plot", 6))
    if draw.has("regions", "certification"):
        makers["Chart: `where`"] = lambda: get("movies", sort="trending", where=FAMILY)
        makers["Search: `where`"] = lambda: get("movies", q=title()[:8], where=FAMILY)
    return makers


def _others(draw: Draws) -> Makers:
    makers: Makers = {
        "Neighbors": lambda: get("users", draw.user(), "neighbors"),
        "History": lambda: get("users", draw.user(), "ratings"),
        "History: `details`": lambda: get("users", draw.user(), "ratings", details=True),
        **{f"`/{path}`": lambda path=path: get(path) for path in ("model", "metrics", "healthz", "readyz")},
    }
    if draw.stars:
        makers["Prediction"] = lambda: get("predict", user=draw.user(), movie=draw.movie())
        makers[f"{BATCH} predictions"] = lambda: Request("POST", "/predict", {"pairs": pairs(draw)})
    return makers


def pairs(draw: Draws, **more: Any) -> list[dict[str, Any]]:
    return [{"user": user, "movie": draw.movie(), **more} for user in draw.users(BATCH)]

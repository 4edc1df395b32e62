"""Requests for every route and option, drawn from a model's own data."""

import csv
import io
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

import numpy as np
import orjson

from benchmarks.load import Request
from reelkin.data.dataset import Dataset

Maker = Callable[[int], Request]  # from a user's row

_REQUESTS = 2_000
_VISIT = 50  # ratings
_BATCH = 100
_FAMILY = {"regions": "DE", "certification": {"in": ["G", "PG"]}, "genres": {"not": ["Horror"]}}


class Traffic:
    """Movies are drawn as often as they are rated. What the data lacks, such as stars or titles, is not asked about."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._rng = data, np.random.default_rng(0)
        self._rows = self._rng.permutation(len(data.users))[:_REQUESTS]
        self._stars = {"rating": data.scale.highest} if data.scale else {}
        sample = (data.catalog.movie(data.movies.row(self._movie()), ()) for _ in range(_REQUESTS))
        self._titled = [movie for movie in sample if movie.title]

    def reads(self) -> dict[str, list[Request]]:
        makers: dict[str, Maker] = {}
        for name, options in self._list_options().items():
            makers[f"User's list{name}"] = self._for_user("recommendations", **options)
            makers[f"Visitor's list{name}"] = self._visit("/recommendations", **options)
        makers |= {
            "User's list, options in a body": lambda row: Request("POST", f"{self._user(row)}/recommendations", {}),
            "Unknown user's list": lambda row: _get(f"/users/nobody-{row}/recommendations"),
            "User's home": self._for_user("home"),
            "Visitor's home": self._visit("/home"),
            "Group of four": lambda _: Request("POST", "/groups/recommendations", {"users": self._users(4)}),
            "Similar movies": lambda _: _get(f"{self._film()}/similar"),
            "Similar movies, for a user": lambda row: _get(f"{self._film()}/similar", user=self._data.users[row]),
            "Chart": lambda row: _get("/movies", sort=("trending", "popular", "new")[row % 3]),
            "One movie": lambda _: _get(self._film()),
            "Attributes": lambda _: _get("/attributes"),
            "Neighbors": self._for_user("neighbors"),
            "History": self._for_user("ratings"),
            **{
                f"`{path}`": lambda _, path=path: _get(path)
                for path in ("/model", "/scoreboard", "/metrics", "/readyz")
            },
        }
        if self._titled:
            makers["Search"] = lambda _: _get("/movies", q=self._title()[:8])
            makers["Search, with a typo"] = lambda _: _get("/movies", q=(title := self._title())[:3] + title[4:])
            makers[f"Import {_BATCH} films"] = lambda _: Request("POST", "/imports", self._letterboxd_export())
        if self._stars:
            makers["Prediction"] = self._predict
            makers[f"{_BATCH} predictions"] = lambda _: Request("POST", "/predict", {"pairs": self._pairs()})
        return self._made(makers)

    def writes(self) -> dict[str, list[Request]]:
        """In order, with the reads that they make harder."""

        def new_movies(row: int) -> Request:
            movies = [{"movie": f"new-{row}-{at}", "title": f"New {row} {at}", "year": 2025} for at in range(_BATCH)]
            return Request("POST", "/movies", {"movies": movies})

        def rating_path(row: int) -> str:
            return f"{self._user(row)}/ratings/{quote(self._movie(), safe='')}"

        return self._made(
            {
                "Store a rating": lambda row: Request("PUT", rating_path(row), self._stars),
                f"Store {_BATCH} ratings": lambda _: Request(
                    "POST", "/ratings", {"ratings": self._pairs(**self._stars)}
                ),
                f"Store {_BATCH} plays": lambda _: Request("POST", "/events", {"events": self._pairs(type="play")}),
                "User's list, live ratings": self._for_user("recommendations"),
                **({"Prediction, live ratings": self._predict} if self._stars else {}),
                "Remove a rating": lambda row: Request("DELETE", rating_path(row)),
                "Change a movie": lambda row: Request("PUT", self._film(), {"year": 1950 + int(row) % 70}),
                f"Add {_BATCH} movies": new_movies,
                "User's list, live movies": self._for_user("recommendations"),
                "Erase a user": lambda row: Request("DELETE", self._user(row)),
            }
        )

    def _made(self, makers: dict[str, Maker]) -> dict[str, list[Request]]:
        return {
            name: list(map(make, self._rows[: _BATCH if str(_BATCH) in name else None]))
            for name, make in makers.items()
        }

    def _list_options(self) -> dict[str, dict[str, Any]]:
        options = {"": {}, ", n=100": {"n": 100}, ", diversity": {"diversity": 0.5}, ", explain": {"explain": True}}
        if genres := [movie.genres[0] for movie in self._titled if movie.genres]:
            options[", genre and years"] = {"genre": genres[:1], "year_from": 1990}
        if self._data.catalog.attribute("regions") and self._data.catalog.attribute("certification"):
            options[", where"], options[", fields"] = {"where": _FAMILY}, {"fields": ["regions", "certification"]}
        if scale := self._data.scale:
            options[", min_rating"] = {"min_rating": scale.highest - scale.span / 4}
        return options

    def _for_user(self, route: str, **options: Any) -> Maker:
        return lambda row: _get(f"{self._user(row)}/{route}", **options)

    def _visit(self, path: str, **options: Any) -> Maker:
        def make(row: int) -> Request:
            movies = self._rng.permutation(self._data.ratings.history(row).movies)[:_VISIT]
            ratings = [{"movie": self._data.movies[movie], **self._stars} for movie in movies]
            return Request("POST", path, {"ratings": ratings, **options})

        return make

    def _predict(self, row: int) -> Request:
        return _get("/predict", user=self._data.users[row], movie=self._movie())

    def _pairs(self, **more: Any) -> list[dict[str, Any]]:
        return [{"user": user, "movie": self._movie(), **more} for user in self._users(_BATCH)]

    def _letterboxd_export(self) -> str:
        movies = (self._titled[at] for at in self._rng.integers(len(self._titled), size=_BATCH))
        rows = [("2020-01-01", movie.title, movie.year, "", 4) for movie in movies]
        csv.writer(text := io.StringIO()).writerows([("Date", "Name", "Year", "Letterboxd URI", "Rating"), *rows])
        return text.getvalue()

    def _users(self, count: int) -> list[str]:
        return [self._data.users[row] for row in self._rng.permutation(self._rows)[:count]]

    def _movie(self) -> str:
        return self._data.movies[self._data.ratings.movies[self._rng.integers(len(self._data.ratings))]]

    def _title(self) -> str:
        return self._titled[self._rng.integers(len(self._titled))].title

    def _user(self, row: int) -> str:
        return f"/users/{quote(self._data.users[row], safe='')}"

    def _film(self) -> str:
        return f"/movies/{quote(self._movie(), safe='')}"


def _get(path: str, **query: Any) -> Request:
    texts = {name: orjson.dumps(value) if isinstance(value, dict) else value for name, value in query.items()}
    return Request("GET", f"{path}?{urlencode(texts, doseq=True)}".removesuffix("?"))

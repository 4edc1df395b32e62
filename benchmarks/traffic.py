"""Requests for every route, drawn from a model's own data, and the rate at which a server answers them."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import orjson

from benchmarks.processes import KEY, Server
from reelkin.models.model import Model

Request = tuple[str, str, Any]  # method, path, body

_REQUESTS = 2_000
_VISIT = 50  # ratings
_BATCH = 100


def requests_by_route(model: Model) -> dict[str, list[Request]]:
    """Reads first. Then writes, and the reads that they make harder."""
    data, rng = model.data, np.random.default_rng(0)
    titled = [movie for movie in data.catalog if movie.title]
    genre = next((movie.genres[0] for movie in titled if movie.genres), None)
    filters = {"genre": [genre], "year_from": 1990} if genre else {"exclude": [data.movies[0]]}
    filtered = f"genre={quote(genre)}&year_from=1990" if genre else f"exclude={quote(data.movies[0])}"

    def movie() -> str:
        return data.movies[data.ratings.movies[rng.integers(len(data.ratings))]]

    def words() -> str:
        return quote(titled[rng.integers(len(titled))].title[:8]) if titled else "none"

    def stars() -> dict[str, float]:
        return {"rating": model.baseline.highest} if model.baseline else {}

    def visit(row: int, **options: Any) -> Request:
        movies = rng.permutation(data.ratings.history(row).movies)[:_VISIT]
        return (
            "POST",
            "/recommendations",
            {"ratings": [{"movie": data.movies[at], **stars()} for at in movies], **options},
        )

    def pairs(**more: float) -> list[dict[str, Any]]:
        return [{"user": data.users[row], "movie": movie(), **more} for row in rng.choice(rows, _BATCH)]

    def get(path: str) -> Request:
        return "GET", path, None

    def user(row: int) -> str:
        return quote(data.users[row], safe="")

    def film() -> str:
        return quote(movie(), safe="")

    rows = rng.permutation(len(data.users))[:_REQUESTS]
    makers: dict[str, Callable[[int], Request]] = {
        "Visitor's list": visit,
        "Visitor's list, filters": lambda row: visit(row, **filters),
        "Visitor's list, diversity": lambda row: visit(row, diversity=0.5),
        "Visitor's list, explain": lambda row: visit(row, explain=True),
        "User's list": lambda row: get(f"/users/{user(row)}/recommendations"),
        "User's list, filters": lambda row: get(f"/users/{user(row)}/recommendations?{filtered}"),
        "User's list, diversity": lambda row: get(f"/users/{user(row)}/recommendations?diversity=0.5"),
        "User's list, explain": lambda row: get(f"/users/{user(row)}/recommendations?explain=true"),
        "Unknown user's list": lambda row: get(f"/users/nobody-{row}/recommendations"),
        "Similar movies": lambda _: get(f"/movies/{film()}/similar"),
        "Search": lambda _: get(f"/movies?q={words()}"),
        "One movie": lambda _: get(f"/movies/{film()}"),
        "Neighbors": lambda row: get(f"/users/{user(row)}/neighbors"),
        "History": lambda row: get(f"/users/{user(row)}/ratings"),
        "Prediction": lambda row: get(f"/predict?user={user(row)}&movie={film()}"),
        f"{_BATCH} predictions": lambda _: ("POST", "/predict", {"pairs": pairs()}),
        "Manifest": lambda _: get("/model"),
        "Metrics": lambda _: get("/metrics"),
        "Readiness": lambda _: get("/readyz"),
        f"Store {_BATCH} ratings": lambda _: ("POST", "/ratings", {"ratings": pairs(**stars())}),
        "Store a rating": lambda row: ("PUT", f"/users/{user(row)}/ratings/{film()}", stars()),
        "User's list, live ratings": lambda row: get(f"/users/{user(row)}/recommendations"),
        "Prediction, live ratings": lambda row: get(f"/predict?user={user(row)}&movie={film()}"),
        "Remove a rating": lambda row: ("DELETE", f"/users/{user(row)}/ratings/{film()}", None),
        "Change a movie": lambda _: ("PUT", f"/movies/{film()}", {"year": 2000}),
        "Erase a user": lambda row: ("DELETE", f"/users/{user(row)}", None),
    }
    return {
        name: [make(row) for row in rows[: _BATCH if str(_BATCH) in name else None]]
        for name, make in makers.items()
        if model.baseline or "rediction" not in name
    }


def microseconds(server: Server, requests: list[Request]) -> float:
    """One second divided by the answers in it, with wrk on 16 connections."""
    with tempfile.NamedTemporaryFile("wb") as file:
        for method, path, body in requests:
            file.write(f"{method} {path} ".encode() + (b"" if body is None else orjson.dumps(body)) + b"\n")
        file.flush()
        script, address = Path(__file__).with_name("requests.lua"), f"http://127.0.0.1:{server.connection.port}"
        command = ["wrk", "-t1", "-c16", "-d1s", "--timeout=30s", f"-s{script}", address, "--", file.name, KEY]
        each, failures = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()[-2:]
    if int(failures):
        sys.exit(f"error: {failures} requests failed, such as {requests[0][:2]}")
    # wrk leaves requests under way. Waiting on a write keeps them out of the next figure.
    server.connection.close()
    server.ask(
        "DELETE", "/users/nobody/ratings/" + quote(orjson.loads(server.ask("GET", "/movies"))["items"][0]["movie"])
    )
    return float(each)

"""Asks a model every kind of question before it is served, so that no request waits for Numba or for an index.

The questions go through the API's own routes, so they reach whatever kernels those have come to use.
`python -m app.serving.warmup MODEL_DIR` fills the cache of compiled kernels ahead of a server's first start.
"""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import orjson
from fastapi import FastAPI, Request
from fastapi.routing import iter_route_contexts
from pydantic import SecretStr
from starlette.types import Message

from app.routes import ROUTERS
from app.serving.context import Context
from app.serving.examples import Examples
from app.serving.problems import add_problem_handlers
from app.serving.route import guards
from app.serving.service import Service
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.settings import Settings
from reelkin.live.model import LiveModel

_KEY = "warm-up"
_SETTINGS = Settings.model_construct(api_key=SecretStr(_KEY))

Question = tuple[str, dict[str, Any], dict[str, Any] | None]  # a path, a query, and a body if it is a POST


def warm_up(live: LiveModel) -> None:
    """Raises whatever a route raises that is not a refusal."""
    service = Service(_SETTINGS, warm_up)  # apart and never started, so nothing is counted and no database is opened
    service.follower.live = live

    async def context(request: Request) -> Context:
        return Context(service, request.scope, request.receive)

    app = FastAPI(openapi_url=None)
    app.state.service = service
    add_problem_handlers(app)
    for router in ROUTERS:
        app.include_router(router)
    for route in iter_route_contexts(app.routes):
        app.dependency_overrides |= dict.fromkeys(guards(route.dependant), context)
    with closing(service.workers), asyncio.Runner() as runner:
        for question in _questions(Examples.of(live, trusted=True)):
            runner.run(_ask(app, *question))


def _questions(examples: Examples) -> Iterator[Question]:
    """Numba compiles a kernel anew for each mix of argument types, and None is a type of its own."""
    user, other, movie, newcomer = examples.users[0], examples.users[-1], examples.movies[0], Examples().users[0]
    ratings = [{"movie": movie, "rating": examples.rating}]
    similar = f"/movies/{quote(movie, safe='')}/similar"
    options: dict[str, Any]
    for options in ({}, {"explain": True, "n": 2}, {"exclude": [movie], "diversity": 0.5, "n": 50}):
        for one in (user, other, newcomer):
            yield f"/users/{quote(one, safe='')}/recommendations", options, None
        yield "/recommendations", {}, {"ratings": ratings, **options}
        yield similar, options, None
    for one in (user, other, newcomer):
        yield "/predict", {"user": one, "movie": movie}, None
        yield f"/users/{quote(one, safe='')}/home", {}, None
    yield f"/users/{quote(user, safe='')}/neighbors", {}, None
    yield f"/users/{quote(user, safe='')}/next", {"after": movie}, None
    yield "/home", {}, {"ratings": [{**ratings[0], "timestamp": 0}], "rows": [{"kind": "again"}, {"kind": "upcoming"}]}
    yield f"/movies/{quote(movie, safe='')}/audience", {"n": 1}, None
    yield "/groups/recommendations", {}, {"users": [user, newcomer]}
    yield "/movies/rehearsal/similar", {"user": "rehearsal"}, None  # what `LiveModel.rehearsal` adds
    yield "/movies", {}, None
    yield "/movies", {"q": "drama zzzzzz", "user": user}, None


async def _ask(app: FastAPI, path: str, query: dict[str, Any], body: dict[str, Any] | None) -> None:
    messages: asyncio.Queue[Message] = asyncio.Queue()
    messages.put_nowait({"type": "http.request", "body": orjson.dumps(body)})
    scope = {
        "type": "http",
        "method": "GET" if body is None else "POST",
        "path": path,
        "raw_path": path.encode(),
        "query_string": urlencode(query, doseq=True).encode(),
        "headers": [(b"authorization", f"Bearer {_KEY}".encode())],
    }
    await app(scope, messages.get, asyncio.Queue[Message]().put)


if __name__ == "__main__":
    current = ModelFolder(Path(sys.argv[1])).load_current()
    warm_up(LiveModel.rehearsal(current))
    warm_up(LiveModel(current))

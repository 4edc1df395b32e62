"""Routes are ordinary FastAPI routes, ours or added later, and the lean ones answer as if they were."""

from typing import Annotated

import pytest
from fastapi import BackgroundTasks, Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware import Middleware
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import PlainTextResponse
from fastapi.testclient import TestClient
from typing_extensions import TypedDict

from app.routes import ROUTERS
from app.schemas.values import PathId
from app.serving.context import Context, Public, Trusted
from app.serving.lean import lean
from app.serving.route import api_router
from tests.support.site import client_of, ok, refusal


class Echo(TypedDict):
    text: str


def deny():
    raise HTTPException(402, "pay first", {"X-Price": "1"})


@pytest.mark.parametrize("among_ours", [True, False])
def test_an_added_route_has_all_of_fastapi(built, among_ours):
    app = built.app()
    router = api_router("Added") if among_ours else app.router

    def page(size: int = 3):
        return size

    @router.get("/added/{name}")
    async def greet(
        context: Public, name: str, size: Annotated[int, Depends(page)], x_mood: Annotated[str, Header()], loud: bool
    ):
        return [context.live.manifest.version, name, size, x_mood, loud]

    @router.post("/denied", dependencies=[Depends(deny)])
    def denied():
        raise AssertionError("the dependency was skipped")

    @router.get("/missing")
    def missing():
        raise HTTPException(404, "no such cinema")

    if among_ours:
        app.include_router(router)
    with client_of(app) as client:
        reply = client.get("/added/ada?size=5&loud=true", headers={"X-Mood": "calm"})
        assert ok(reply) == [built.folder.names()[0], "ada", 5, "calm", True]
        assert refusal(client.get("/added/ada?loud=true"), 422).startswith("x-mood: ")
        refusal(client.get("/added/ada?loud=true", headers={"Authorization": ""}), 401)
        assert refusal(response := client.post("/denied"), 402) == "pay first"
        assert response.headers["x-price"] == "1"
        assert refusal(client.get("/missing"), 404) == "no such cinema"
        assert "/added/{name}" in ok(client.get("/openapi.json"))["paths"]
        assert 'reelkin_requests_total{route="POST /denied",status="402"} 1.0' in client.get("/metrics").text


def test_a_lean_route_does_not_shadow_one_that_comes_before_it(built):
    app, own = built.app(), FastAPI()
    own.get("/{anything:path}")(lambda anything: "mounted")
    app.get("/users/me/recommendations")(lambda: "mine")
    app.mount("/movies/ours", own)
    app.router.routes[:] = app.routes[-2:] + app.routes[:-2]
    with client_of(app) as client:
        assert [ok(client.get(f"/users/{me}/recommendations")) for me in ("me", "m%65")] == ["mine"] * 2
        assert ok(client.get("/movies/ours/similar")) == "mounted"
        assert ok(client.get("/users/s0/recommendations"))["user"] == "s0"


def test_middleware_and_exception_handlers_apply_to_every_route(built):
    app, traced = built.app(), []

    @app.middleware("http")
    async def trace(request, call_next):
        response = await call_next(request)
        traced.append((request.scope["route"].name, request.path_params))
        return response

    app.add_exception_handler(RequestValidationError, lambda _, error: PlainTextResponse(str(error.errors()[0]["loc"])))
    app.add_exception_handler(404, lambda *_: PlainTextResponse("lost"))
    with client_of(app) as client:
        traced.clear()
        for path in ("/users/a%2Fb/recommendations", "/movies/a%2Fb/similar"):
            assert client.get(f"{path}?n=0").text == "('query', 'n')"
        assert client.get("/predict?user=s0&movie=nothing").text == "lost"
    assert traced == [
        ("recommend_to_user", {"user": "a/b"}),
        ("find_similar_movies", {"movie": "a/b"}),
        ("predict_rating", {}),
    ]


def test_the_app_can_be_mounted_or_have_its_paths_rewritten(built):
    app, site = built.app(), FastAPI()
    site.mount("/films", app)

    @app.middleware("http")
    async def rewrite(request, call_next):
        request.scope["path"] = request.scope["path"].replace("/users/me/", "/users/s0/")
        return await call_next(request)

    with client_of(app) as client:
        assert ok(client.get("/users/me/recommendations"))["user"] == "s0"
        outer = TestClient(site, headers=client.headers)
        assert ok(outer.get("/films/users/a%2Fb/recommendations"))["user"] == "a/b"
        assert ok(outer.get("/films/movies/a%2Fb"))["movie"] == "a/b"
        assert ok(outer.get("/films/openapi.json"))["servers"] == [{"url": "/films"}]


def test_an_overridden_dependency_applies_to_lean_and_ordinary_routes(built):
    app = built.app()

    def anyone(request: Request):
        return Context(app.state.service, request.scope, request.receive)

    with client_of(app) as client:
        del client.headers["Authorization"]
        refusal(client.get("/users/s0/recommendations"), 401)
        app.dependency_overrides[Trusted.__metadata__[0].dependency] = anyone
        ok(client.get("/users/s0/recommendations"))
        ok(client.post("/predict", json={"pairs": []}))


@pytest.mark.parametrize(
    ("method", "address", "body"),
    [
        ("GET", "/users/s0/recommendations?genre=Western&genre=Sci-Fi&n=3&n=4&exclude=a%2Fb", None),
        ("GET", "/users/a%2Fb/recommendations", None),
        ("GET", "/users/%252F/recommendations?only=two+words", None),
        ("GET", "/users/%ff/recommendations", None),
        ("GET", "/users/s0/recommendations?n=&diversity=2", None),
        ("GET", "/users/s0/recommendations?genres=Western", None),
        ("GET", "/predict?user=s0&movie=space1", None),
        ("GET", "/predict?user=s0", None),
        ("GET", "/predict?user=s0&movie=nothing", None),
        ("POST", "/recommendations", b'{"ratings": [{"movie": 7, "rating": 4, "timestamp": "2020-01-01T00:00:00Z"}]}'),
        ("POST", "/recommendations", b'{"ratings": [{"movie": "7", "stars": 4}], "n": "5"}'),
        ("POST", "/recommendations", b"{"),
        ("POST", "/recommendations", b""),
        ("PUT", "/users/s0/ratings/space0", b'{"rating": NaN}'),
    ],
)
def test_a_lean_route_answers_as_it_does_the_ordinary_way(reader, monkeypatch, method, address, body):
    monkeypatch.setattr("app.serving.context.time.time", lambda: 1_800_000_000.0)
    short_way = reader.request(method, address, content=body)
    monkeypatch.setitem(reader.app.dependency_overrides, deny, deny)
    long_way = reader.request(method, address, content=body)
    assert (short_way.status_code, short_way.json()) == (long_way.status_code, long_way.json())
    assert short_way.headers["content-type"] == long_way.headers["content-type"]


async def plain(context: Public) -> Echo: ...
def blocking(context: Public) -> Echo: ...
async def with_dependency(context: Public, paid: Annotated[None, Depends(deny)]) -> Echo: ...
async def with_query(context: Public, size: int = 3) -> Echo: ...
async def with_header(context: Public, x_mood: Annotated[str, Header()]) -> Echo: ...
async def with_response(context: Public, response: Response) -> Echo: ...
async def with_tasks(context: Public, tasks: BackgroundTasks) -> Echo: ...
async def unguarded() -> Echo: ...
async def with_own_reply(context: Public) -> Response: ...


@pytest.mark.parametrize(
    ("function", "options", "named"),
    [
        (plain, {"dependencies": [Depends(deny)]}, "dependencies"),
        (plain, {"response_model_exclude_none": True}, "response_model_exclude_none"),
        (plain, {"response_class": PlainTextResponse}, "kind of reply"),
        (plain, {"max_body_size": 10}, "max_body_size"),
        (blocking, {}, "def"),
        (with_dependency, {}, "dependencies"),
        (with_query, {}, "`size`"),
        (with_header, {}, "`x_mood`"),
        (with_response, {}, "`response`"),
        (with_tasks, {}, "`tasks`"),
        (unguarded, {}, "dependencies"),
        (with_own_reply, {}, "kind of reply"),
    ],
)
def test_the_lean_path_refuses_at_start_up_what_it_would_not_honor(built, function, options, named):
    app = built.app()
    app.router.routes.clear()
    app.get("/added", **options)(lean(function))
    with pytest.raises(TypeError, match=f"{function.__name__} is marked @lean.*{named}"), client_of(app):
        pass


def test_the_lean_path_refuses_a_dependency_that_a_router_adds(built):
    app, router = built.app(), api_router("Added")
    app.router.routes.clear()
    router.get("/added")(lean(plain))
    app.include_router(router, dependencies=[Depends(deny)])
    with pytest.raises(TypeError, match="dependencies"), client_of(app):
        pass


def test_the_lean_path_refuses_middleware_that_it_would_skip(built):
    app = built.app()
    app.user_middleware.append(Middleware(GZipMiddleware))
    with pytest.raises(TypeError, match="middleware"), client_of(app):
        pass


def test_an_unexpected_error_is_a_problem_document_that_tells_nothing(built):
    app = built.app()

    @app.get("/lean/{movie}")
    @lean
    async def fail(context: Public, movie: PathId) -> Echo:
        raise RuntimeError("secret")

    with client_of(app, raise_server_exceptions=False) as client:
        assert "secret" not in refusal(client.get("/lean/1"), 500)
        assert 'route="GET /lean/{movie}",status="500"} 1.0' in client.get("/metrics").text


@pytest.mark.parametrize("route", [route for router in ROUTERS for route in router.routes], ids=lambda one: one.name)
def test_an_unknown_query_parameter_is_refused(reader, route):
    response = reader.request(
        min(route.methods), route.path.format(user="x", movie="x", name="x"), params={"genres": "Drama"}
    )
    assert refusal(response, 422).startswith("genres: there is no such parameter")


def test_a_json_body_is_taken_under_any_content_type(reader):
    for path, body in (("/recommendations", b'{"ratings": []}'), ("/predict", b'{"pairs": []}')):
        ok(reader.post(path, content=body, headers={"Content-Type": "application/x-www-form-urlencoded"}))

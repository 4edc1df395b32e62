"""A short cut for the few routes whose answers take less time than FastAPI takes to call them.

A lean route is an ordinary route too, and answers alike either way. It has this form, each part but the first optional:

    async def name(context: Trusted, <ids in the path>, query: Annotated[Model, Query()], body: Model) -> TypedDict

Anything else stops the server at start-up. The route must not change its `query`, which other requests share.

The app's middleware and exception handlers apply as usual. While the app
has dependency overrides, or FastAPI's own tracing is on, requests take the ordinary way.
"""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import lru_cache
from inspect import iscoroutinefunction
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

from fastapi import FastAPI
from fastapi.datastructures import DefaultPlaceholder
from fastapi.exceptions import RequestValidationError
from fastapi.routing import RouteContext, iter_route_contexts
from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send
from typing_extensions import is_typeddict

from app.schemas.values import to_json
from app.serving.metrics import Measured
from app.serving.reading import SHORT_BODY, parse_json, read_query
from app.serving.route import escaped_path, guards, is_json, query_names, unescape
from app.serving.service import Service

Function = TypeVar("Function", bound=Callable[..., Awaitable[Any]])
Matcher = Callable[[str], re.Match[str] | None]

_ANY_PATH = re.compile("")  # for a route that goes by something else, such as the host
# A screen sends the same options for every user, so they are parsed once.
_USUAL_QUERIES, _SHORT_QUERY = 128, 512  # bytes, the latter
_JSON = (b"content-type", b"application/json")


def lean(function: Function) -> Function:
    """Goes below the router's decorator. The reply is written as it is returned, without being validated."""
    function.__dict__["is_lean"] = True
    return function


class LeanRoutes:
    """Middleware that answers the lean routes, and passes every other request on."""

    def __init__(self, app: ASGIApp, api: FastAPI) -> None:
        if api.user_middleware[-1].cls is not Measured:  # type: ignore[comparison-overlap]
            raise TypeError("lean routes would skip middleware that is inside Reelkin's own: use `app.add_middleware`")
        self._app, self._api = app, api
        self._service: Service = api.state.service
        self._routes: dict[str, list[tuple[Matcher, _LeanRoute | None]]] = {}
        routes = list(iter_route_contexts(api.routes))
        for method in {method for route in filter(_is_lean, routes) for method in route.methods or ()}:
            self._routes[method] = [
                (getattr(route, "path_regex", _ANY_PATH).match, _LeanRoute(route, method) if _is_lean(route) else None)
                for route in routes
                if method in (route.methods or [method])
            ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_plain = scope["type"] == "http" and not self._api.dependency_overrides and "fastapi.telemetry" not in scope
        if not (found := is_plain and self._find(scope)):
            await self._app(scope, receive, send)
            return

        start, service, (route, ids) = time.perf_counter(), self._service, found
        scope["route"], scope["endpoint"], scope["path_params"] = route.declared, route.function, ids
        try:
            route.guard.check_early(service, scope)
            body = await service.uploads.read(scope, receive) if route.body else b""
            arguments = route.arguments(scope, body)
            content = to_json(await route.function(await route.guard.enter(service, scope, receive), **arguments))
        except Exception as error:
            await service.metrics.measure(self._refusing(error), scope, receive, send, start)
            return
        service.metrics.count_request(route.label, route.status, time.perf_counter() - start)
        headers = [_JSON, (b"content-length", b"%d" % len(content))]
        await next_turn()
        await send({"type": "http.response.start", "status": route.status, "headers": headers})
        await send({"type": "http.response.body", "body": content})

    def _find(self, scope: Scope) -> "tuple[_LeanRoute, dict[str, str]] | None":
        """The first route that matches and the ids in its path, if it is lean. As in FastAPI, an earlier one wins."""
        root, escaped = scope.get("root_path", ""), escaped_path(scope)
        path = scope["path"].removeprefix(root)
        sent = escaped.removeprefix(root) if escaped else path
        for match, route in self._routes.get(scope["method"], ()):
            if (found := match(sent)) and route:
                ids = found.groupdict()
                return route, {name: unescape(text) for name, text in ids.items()} if escaped else ids
            if found or (escaped and not route and match(path)):
                break
        return None

    def _refusing(self, error: Exception) -> ASGIApp:
        """Gives the error to the app's handlers. An unexpected one goes on to FastAPI's outermost middleware."""

        async def fail(_scope: Scope, _receive: Receive, _send: Send) -> None:
            raise error

        handlers = self._api.exception_handlers
        return ExceptionMiddleware(fail, {kind: handlers[kind] for kind in handlers.keys() - {500, Exception}})


class _LeanRoute:
    """What FastAPI works out for each request, worked out once."""

    def __init__(self, route: RouteContext, method: str) -> None:
        function: Any = route.endpoint
        hints, dependant = get_type_hints(function, include_extras=True), route.dependant
        if found := ", ".join(_unsupported(route, hints)):
            raise TypeError(f"{route.name} is marked @lean, which would not honor its {found}: remove the mark")
        self.declared, self.function = route.original_route, function
        self.label, self.status = f"{method} {route.path}", route.status_code or 200
        (self.guard,) = guards(dependant)
        self._ids = {one.name: TypeAdapter(hints[one.name]).validator.validate_python for one in dependant.path_params}
        query, body = _model(hints.get("query")), _model(hints.get("body"))
        self.query, self.body = (model.__pydantic_validator__ if model else None for model in (query, body))
        self._known = dict.fromkeys(query_names(dependant))
        fields = query.model_fields if query else {}
        self._repeated = {field.alias or name for name, field in fields.items() if _is_list(field.annotation)}
        self._usual_query = lru_cache(_USUAL_QUERIES)(self._query)

    def arguments(self, scope: Scope, body: bytes) -> dict[str, Any]:
        """The function's arguments but the first."""
        arguments: dict[str, Any] = {}
        text: bytes = scope["query_string"]
        place: tuple[str, ...] = ()
        try:
            for name, validate in self._ids.items():
                place = ("path", name)
                arguments[name] = validate(scope["path_params"][name])
            place = ("query",)
            if query := self._usual_query(text) if len(text) <= _SHORT_QUERY else self._query(text):
                arguments["query"] = query
            if self.body:
                place = ("body",)
                if len(body) > SHORT_BODY:
                    parsed = parse_json(body, writes=self.guard.access.writes)
                    arguments["body"] = self.body.validate_python(parsed)
                else:
                    arguments["body"] = self.body.validate_json(body or b"{}")
        except ValidationError as error:
            faults = [fault | {"loc": (*place, *fault["loc"])} for fault in error.errors(include_url=False)]
            raise RequestValidationError(faults) from None
        return arguments

    def _query(self, text: bytes) -> Any:
        pairs = read_query(text, self._known)
        given: dict[str, Any] = dict(pairs)
        for name in self._repeated.intersection(given):
            given[name] = [value for key, value in pairs if key == name]
        return self.query and self.query.validate_python(given)


def next_turn() -> Awaitable[None]:
    """Under load, the waiting requests then all take one step before any takes the next, each with a warm cache."""
    return asyncio.sleep(0)


def _is_lean(route: RouteContext) -> bool:
    return getattr(route.endpoint, "is_lean", False)


def _unsupported(route: RouteContext, hints: dict[str, Any]) -> Iterator[str]:
    dependant = route.dependant
    if not iscoroutinefunction(route.endpoint):
        yield "plain `def`"
    needs = [one.name for one in dependant.dependencies]
    if needs != ["context"] or next(iter(hints)) != "context" or not guards(dependant):
        yield "dependencies"
    usable = {"context", "return", *(one.name for one in dependant.path_params)}
    usable |= {"query"} & {one.name for one in dependant.query_params if _model(hints.get("query"))}
    usable |= {"body"} if _model(hints.get("body")) and is_json(route.body_field) else set()
    declared = [*hints, *(one.name for one in dependant.query_params)]
    yield from (f"parameter `{name}`" for name in dict.fromkeys(declared) if name not in usable)
    if route.body_field and route.body_field.field_info.annotation is not _model(hints.get("body")):
        yield "embedded body"
    if not is_typeddict(route.response_model) or not isinstance(route.response_class, DefaultPlaceholder):
        yield "kind of reply"
    filters = ("include", "exclude", "exclude_unset", "exclude_defaults", "exclude_none")
    for option in ("max_body_size", *(f"response_model_{name}" for name in filters)):
        if getattr(route, option):
            yield option


def _model(annotation: Any) -> type[BaseModel] | None:
    """The model in `Model` or `Annotated[Model, ...]`."""
    model = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
    return model if isinstance(model, type) and issubclass(model, BaseModel) else None


def _is_list(annotation: Any) -> bool:
    origin = get_origin(annotation)
    wraps = origin in (Annotated, Union, UnionType)
    return any(map(_is_list, get_args(annotation))) if wraps else origin in (list, tuple, set, frozenset)

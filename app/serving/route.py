"""The class of the API's routes: FastAPI's own, made stricter about what a request may hold."""

from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import unquote

from fastapi import APIRouter, Request, Response, params
from fastapi.dependencies.models import Dependant
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute, iter_route_contexts
from starlette.datastructures import MutableHeaders
from starlette.routing import Match
from starlette.types import Message, Scope

from app.serving.context import Guard
from app.serving.reading import parse_json, read_query
from app.serving.service import Service

_JSON = "application/json"
Refusals = dict[int | str, dict[str, Any]]  # a route's own, by status, for its `responses`


def api_router(tag: str, **options: Any) -> APIRouter:
    return APIRouter(tags=[tag], route_class=StrictRoute, **options)


class StrictRoute(APIRoute):
    """Checks access before it reads anything, refuses unknown query parameters, and bounds the body.

    A JSON body is taken under any content type, since `curl -d` names a wrong one, and an empty one is read as {}.
    """

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if not (escaped := escaped_path(scope)):
            return super().matches(scope)
        match, found = super().matches({**scope, "path": escaped})
        for name, value in found.get("path_params", {}).items():
            found["path_params"][name] = unescape(value) if isinstance(value, str) else value
        return match, found

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        takes_json = is_json(self.body_field)
        writes = any(guard.access.writes for guard in guards(self.dependant))
        known: list[str] | None = None

        async def handle_strictly(request: Request) -> Response:
            nonlocal known
            app, scope = request.app, request.scope
            service: Service = app.state.service
            for guard in guards(self.dependant):
                if guard not in app.dependency_overrides:
                    guard.check_early(service, scope)
            if known is None:  # the app and its routers may have added dependencies to this route's own
                included = (one for one in iter_route_contexts(app.routes) if one.original_route is self)
                known = [name for one in included for name in query_names(one.dependant)]
            read_query(scope["query_string"], known)
            if request.method in ("POST", "PUT", "PATCH"):
                body = await service.uploads.read(scope, request.receive)
                if takes_json:
                    MutableHeaders(scope=scope)["content-type"], body = _JSON, body or b"{}"
                request = _ReadRequest(request, body, writes=writes)
            return await handle(request)

        return handle_strictly


class _ReadRequest(Request):
    """A request whose body has already arrived."""

    def __init__(self, request: Request, body: bytes, *, writes: bool) -> None:
        unread = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        super().__init__(request.scope, receive)
        self._writes = writes

    async def json(self) -> Any:
        return parse_json(await self.body(), writes=self._writes)


def escaped_path(scope: Scope) -> str | None:
    """The path as it was sent, in which an escaped slash stays inside its id.

    None if it has no escapes, or if middleware has since changed the path.
    """
    sent: str = (scope.get("raw_path") or b"").decode("latin-1")
    if "%" not in sent:
        return None
    once = unquote(sent)
    return sent if scope["path"] in (once, unquote(once)) else None  # some ASGI callers unescape twice


def unescape(segment: str) -> str:
    """Bytes that are not UTF-8 become lone surrogates, which no id may hold."""
    return unquote(segment, errors="surrogateescape")


def is_json(body_field: Any) -> bool:
    return body_field is not None and body_field.field_info.media_type == _JSON


def guards(dependant: Dependant) -> list[Guard]:
    return [one.call for one in dependant.dependencies if isinstance(one.call, Guard)]


def query_names(dependant: Dependant) -> list[str]:
    """A field of a query model is a plain pydantic field, and any other parameter says where it comes from."""
    elsewhere = (params.Path, params.Header, params.Cookie)
    return [field.alias for field in get_flat_params(dependant) if not isinstance(field.field_info, elsewhere)]

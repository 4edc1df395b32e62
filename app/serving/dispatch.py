"""Serves the API's routes: match, check access, read, answer, count. Other paths go on to FastAPI."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from functools import partial
from types import GeneratorType

import orjson
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.serving.access import Access, Gate
from app.serving.call import PAUSE, Call, LongWorkError
from app.serving.endpoint import Endpoint
from app.serving.problems import MEDIA_TYPE, Headers, ProblemError, problem_for
from app.serving.service import Service
from reelkin.base.settings import Settings

MAX_BODY = 4 << 20  # bytes
_LONG_INPUT = 32 << 10  # bytes

_JSON = (b"content-type", b"application/json")
_PROBLEM = (b"content-type", MEDIA_TYPE.encode())


class Dispatcher:
    def __init__(self, app: ASGIApp, endpoints: Sequence[Endpoint], service: Service, settings: Settings) -> None:
        self._app, self._service, self._gate = app, service, Gate(settings)
        by_path: dict[str, dict[str, Endpoint]] = {}
        for endpoint in endpoints:
            for method in ("GET", "HEAD") if endpoint.method == "GET" else (endpoint.method,):
                by_path.setdefault(endpoint.route.path, {})[method] = endpoint
        patterns = {endpoint.route.path: endpoint.route.path_regex for endpoint in endpoints}
        self._fixed = {path: methods for path, methods in by_path.items() if "{" not in path}
        self._patterns = [(patterns[path], methods) for path, methods in by_path.items() if "{" in path]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        methods, path_ids = self._match(scope) if scope["type"] == "http" else ({}, {})
        if not methods:
            await self._app(scope, receive, send)
            return
        start, endpoint = time.perf_counter(), methods.get(scope["method"])
        try:
            if endpoint is None:
                allowed = ", ".join(methods)
                raise ProblemError(405, f"this path takes {allowed}", headers=[(b"allow", allowed.encode())])
            status = endpoint.status
            headers, content = await self._answer(endpoint, path_ids, scope, receive)
        except Exception as error:
            problem = problem_for(error)
            status, content = problem.status, problem.body()
            headers = [_PROBLEM, _length(content), *problem.headers]
        if endpoint is not None:
            self._service.metrics.count_request(endpoint.label, status, time.perf_counter() - start)
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": content})

    def _match(self, scope: Scope) -> tuple[dict[str, Endpoint], dict[str, str]]:
        """On the path as it was sent, so that an escaped slash stays inside its id."""
        path = scope["raw_path"].decode("latin-1").removeprefix(scope.get("root_path", ""))
        if methods := self._fixed.get(path):
            return methods, {}
        for pattern, methods in self._patterns:
            if match := pattern.match(path):
                return methods, match.groupdict()
        return {}, {}

    async def _answer(
        self, endpoint: Endpoint, path_ids: dict[str, str], scope: Scope, receive: Receive
    ) -> tuple[Headers, bytes]:
        service, query = self._service, scope["query_string"]
        self._gate.check(endpoint.access, scope)
        body = await _read_body(scope, receive) if endpoint.body else b""
        if endpoint.access is not Access.EVERYONE and (catching_up := service.catching_up()):
            await catching_up
        call = Call(service, self._gate, scope)
        steps = partial(_steps, endpoint, call, path_ids, query, body)
        try:
            call.leave_loop(when=endpoint.access is Access.WRITE or len(query) + len(body) > _LONG_INPUT)
            for reply in steps():
                if reply is not PAUSE:
                    return _render(reply)
                await asyncio.sleep(0)
        except LongWorkError:
            call.on_loop = False
        run_aside = service.write if endpoint.access is Access.WRITE else service.compute
        return await run_aside(lambda: _render(list(steps())[-1]))


def _steps(endpoint: Endpoint, call: Call, path_ids: dict[str, str], query: bytes, body: bytes) -> Iterable[object]:
    reply = endpoint.function(call, **endpoint.arguments(path_ids, query, body))
    return reply if isinstance(reply, GeneratorType) else (reply,)


def _render(reply: object) -> tuple[Headers, bytes]:
    if reply is None:
        return (), b""
    if isinstance(reply, Response):
        return reply.raw_headers, bytes(reply.body)
    content = orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)
    return (_JSON, _length(content)), content


async def _read_body(scope: Scope, receive: Receive) -> bytes:
    """Refuses a body that is too long as soon as that shows: by its declared length, or as it arrives."""
    size = 0
    for name, value in scope["headers"]:
        if name == b"content-length":
            size = int(value)
    body = bytearray()
    while max(size, len(body)) <= MAX_BODY:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ProblemError.in_field("body", "the connection closed before its end", 400)
        body += message.get("body", b"")
        if not message.get("more_body") and len(body) <= MAX_BODY:
            return bytes(body)
    raise ProblemError.in_field("body", f"a request can hold at most {MAX_BODY >> 20} MB", 413)


def _length(content: bytes) -> tuple[bytes, bytes]:
    return b"content-length", b"%d" % len(content)

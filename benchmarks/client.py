"""Requests, and a connection to a server on loopback that costs little beside it."""

import time
from http.client import HTTPConnection
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import orjson

from reelkin.base.errors import ReelkinError

KEY = "benchmark-key"

_PATIENCE = 120  # seconds


class RefusedError(ReelkinError):
    pass


class Request(NamedTuple):
    method: str
    path: str
    body: Any = None  # text is sent as CSV, and anything else as JSON

    @property
    def content_type(self) -> str:
        return "text/csv" if isinstance(self.body, str) else "application/json"

    @property
    def content(self) -> bytes:
        return (
            b"" if self.body is None else self.body.encode() if isinstance(self.body, str) else orjson.dumps(self.body)
        )


def path_of(*parts: str) -> str:
    return "".join(f"/{quote(part, safe='')}" for part in parts)


def get(*parts: str, **query: Any) -> Request:
    """`where`, `boost` and `max_per` travel as JSON."""
    texts = {
        name: orjson.dumps(value) if name in ("where", "boost", "max_per") else value for name, value in query.items()
    }
    return Request("GET", f"{path_of(*parts)}?{urlencode(texts, doseq=True)}".removesuffix("?"))


class Client:
    def __init__(self, port: int) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=_PATIENCE)

    def ask(self, method: str, path: str, body: Any = None) -> Any:
        """The reply's JSON."""
        return orjson.loads(self.send(Request(method, path, body)) or "null")

    def send(self, request: Request) -> bytes:
        headers = {"Authorization": f"Bearer {KEY}", "Content-Type": request.content_type}
        try:
            self.connection.request(request.method, request.path, request.content or None, headers)
            response = self.connection.getresponse()
            content = response.read()
        except OSError:
            self.close()  # the next request connects again
            raise
        if response.status >= 300:
            raise RefusedError(f"{request.method} {request.path} answered {response.status}: {content.decode()}")
        return content

    def seconds_for(self, request: Request) -> float:
        start = time.perf_counter()
        self.send(request)
        return time.perf_counter() - start

    def is_ready(self) -> bool:
        try:
            self.send(get("readyz"))
        except (ConnectionError, RefusedError):
            return False
        return True

    def close(self) -> None:
        self.connection.close()

"""Reads a request's query and body, within limits on what one caller can cost."""

import asyncio
from collections.abc import Collection
from typing import Any
from urllib.parse import parse_qsl

from pydantic_core import from_json
from starlette.types import Receive, Scope

from app.serving.problems import Fault, ProblemError

_MAX_BODY = 4 << 20  # bytes
_MAX_UNFINISHED = 32 << 20  # bytes, in all the uploads that one worker is still waiting for
_BODY_SECONDS = 10
_MAX_FIELDS = 1_000  # in one JSON object
_MAX_VALUES = 200_000  # room for the longest history, or for every id of a large catalog
_CLOSE = {"Connection": "close"}

SHORT_BODY = 8 << 10  # bytes, too few to hold many more than _MAX_FIELDS


def read_query(text: bytes, known: Collection[str]) -> list[tuple[str, str]]:
    """Refuses a name that is not known, since a mistyped filter would otherwise give an unfiltered list."""
    try:
        pairs = parse_qsl(text.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise ProblemError.in_field("query", "Input should be percent-encoded UTF-8") from None
    if unknown := [name[:100] for name, _ in pairs if name not in known]:
        message = f"there is no such parameter; this route takes {', '.join(known) or 'none'}"
        raise ProblemError.in_fields([Fault(field=name, message=message) for name in dict.fromkeys(unknown)])
    return pairs


def parse_json(body: bytes, *, writes: bool) -> Any:
    """Refuses very many values, unless they are to be stored, and an object with very many fields.

    Each of those fields would otherwise be reported as unknown, which takes far longer than to parse it.
    """
    if not writes and body.count(b",") > _MAX_VALUES:
        raise ProblemError.in_field("body", f"it can hold at most {_MAX_VALUES:,} values")
    try:
        value = from_json(body, cache_strings="keys")
    except ValueError as error:
        raise ProblemError.in_field("body", f"Invalid JSON: {error}") from None
    waiting: list[Any] = [[value]] if len(body) > SHORT_BODY else []
    for group in waiting:
        if type(group) is dict and len(group) > _MAX_FIELDS:
            raise ProblemError.in_field("body", f"an object can have at most {_MAX_FIELDS:,} fields")
        waiting += [part for part in (group.values() if type(group) is dict else group) if type(part) in (dict, list)]
    return value


class Uploads:
    """The bodies that one worker is reading."""

    def __init__(self) -> None:
        self._unfinished = 0

    async def read(self, scope: Scope, receive: Receive) -> bytes:
        """Refuses a body that is too long as soon as that shows: by its declared length, or as it arrives."""
        for name, value in scope["headers"]:
            if name == b"content-length" and int(value) > _MAX_BODY:
                raise _too_long()
        parts: list[bytes] = []
        held = 0
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                while True:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise ProblemError.in_field("body", "the connection closed before its end", 400)
                    parts.append(part := message.get("body", b""))
                    held, self._unfinished = held + len(part), self._unfinished + len(part)
                    if held > _MAX_BODY:
                        raise _too_long()
                    if not message.get("more_body"):
                        if not held:
                            _refuse_lost_body(dict(scope["headers"]))
                        return b"".join(parts)
                    if held > SHORT_BODY and self._unfinished > _MAX_UNFINISHED:
                        raise ProblemError.unavailable("the server is busy with other large uploads")
        except TimeoutError:
            detail = f"body: it took over {_BODY_SECONDS} seconds to arrive"
            raise ProblemError(408, detail, headers=_CLOSE) from None
        finally:
            self._unfinished -= held
            parts.clear()  # at once, though a traceback may keep this frame


def _refuse_lost_body(headers: dict[bytes, bytes]) -> None:
    """Taken for an empty one, it would turn a rating into a watch, and a filtered list into an unfiltered one."""
    if int(headers.get(b"content-length", 0)) or {b"transfer-encoding", b"upgrade"} <= headers.keys():
        cause = "plain uvicorn drops it when a client offers `Upgrade: h2c`: use `reelkin serve`, or ask for HTTP/1.1"
        raise ProblemError(400, f"body: it was declared, and never arrived; {cause}", headers=_CLOSE)


def _too_long() -> ProblemError:
    return ProblemError.in_field("body", f"a request can hold at most {_MAX_BODY >> 20} MB", 413)

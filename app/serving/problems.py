"""Every refusal is an RFC 9457 problem document."""

import logging
from collections.abc import Mapping, Sequence
from http.client import responses
from typing import Any, NotRequired, Self

import orjson
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from fastapi.utils import is_body_allowed_for_status_code
from starlette.exceptions import HTTPException as StarletteHTTPException
from typing_extensions import TypedDict

from reelkin.base.errors import FieldError, InputError, NoRatingsError, StoreUnavailableError
from reelkin.live.documents import StaleVersionError

MEDIA_TYPE = "application/problem+json"

_FAULTS_LISTED = 20
_log = logging.getLogger(__name__)


class Fault(TypedDict):
    field: str
    message: str


class Problem(TypedDict):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    detail: str
    errors: NotRequired[list[Fault]]


class ProblemError(HTTPException):
    """An `HTTPException` that can name the fields at fault."""

    def __init__(
        self, status: int, detail: str, *, faults: Sequence[Fault] = (), headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, detail, headers)
        self.faults = faults

    @classmethod
    def in_field(cls, field: str, message: str, status: int = 422) -> Self:
        return cls.in_fields([Fault(field=field, message=message)], status)

    @classmethod
    def in_fields(cls, faults: Sequence[Fault], status: int = 422) -> Self:
        faults = faults[:_FAULTS_LISTED]
        return cls(status, "; ".join(f"{fault['field']}: {fault['message']}" for fault in faults), faults=faults)

    @classmethod
    def unavailable(cls, detail: str) -> Self:
        return cls(503, detail, headers={"Retry-After": "1"})

    def response(self) -> Response:
        status = self.status_code
        problem = Problem(type="about:blank", title=responses.get(status, "Error"), status=status, detail=self.detail)
        if self.faults:
            problem["errors"] = list(self.faults)
        body = orjson.dumps(problem) if is_body_allowed_for_status_code(status) else None
        return Response(body, status, self.headers, MEDIA_TYPE)


def add_problem_handlers(app: FastAPI) -> None:
    async def refuse(request: Request, error: Exception) -> Response:
        return _problem_for(error, request).response()

    refusals = (StarletteHTTPException, RequestValidationError, InputError, NoRatingsError, StoreUnavailableError)
    for kind in (*refusals, Exception):
        app.add_exception_handler(kind, refuse)


def _problem_for(error: Exception, request: Request) -> ProblemError:
    """What a client is told. Where the database is, and any traceback, go only to the log."""
    route = request.scope.get("route")
    match error:
        case ProblemError():
            return error
        case StarletteHTTPException(status_code=404) if route is None:
            return ProblemError(404, f"there is no route {request.method} {request.scope['path']}; /docs lists them")
        case StarletteHTTPException(status_code=405) if allowed := _methods_beside(route, request.app):
            return ProblemError(405, f"this path takes {allowed}", headers={"Allow": allowed})
        case StarletteHTTPException():
            return ProblemError(error.status_code, error.detail, headers=error.headers)
        case RequestValidationError():
            found = error.errors()[:_FAULTS_LISTED]
            return ProblemError.in_fields([Fault(field=_field_name(one["loc"]), message=one["msg"]) for one in found])
        case StaleVersionError():
            return ProblemError(412, str(error))
        case FieldError():
            return ProblemError.in_field(error.field, error.message)
        case InputError():
            return ProblemError(422, str(error))
        case NoRatingsError():
            return ProblemError(409, str(error))
        case StoreUnavailableError():
            _log.warning("A request was refused: %s", error)
            return ProblemError.unavailable("the database of live ratings did not answer; it is safe to try again")
    return ProblemError(500, "the server failed; its log has the cause")


def _methods_beside(route: Any, app: FastAPI) -> str:
    """Those of every route with this one's path. FastAPI would name only the first route's."""
    beside = (one for one in iter_route_contexts(app.routes) if route and one.path == route.path)
    methods = {method for one in beside for method in one.methods or ()}
    return ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))


def _field_name(location: Sequence[int | str]) -> str:
    """("body", "ratings", 1, "movie") is ratings[1].movie, and ("body",) is body."""
    parts = location[1:] or location
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:100]}" for part in parts).removeprefix(".")

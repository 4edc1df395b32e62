"""Every refusal is an RFC 9457 problem document."""

import logging
from collections.abc import Sequence
from http import HTTPStatus
from typing import NotRequired, Self

import orjson
from pydantic import ValidationError
from typing_extensions import TypedDict

from reelkin.base.errors import NoRatingsError, StoreUnavailableError

MEDIA_TYPE = "application/problem+json"

_FAULTS_LISTED = 20
_log = logging.getLogger(__name__)

Headers = Sequence[tuple[bytes, bytes]]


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


class ProblemError(Exception):
    def __init__(self, status: int, detail: str, *, faults: Sequence[Fault] = (), headers: Headers = ()) -> None:
        super().__init__(detail)
        self.status, self.headers, self._faults = status, headers, faults

    @classmethod
    def in_field(cls, field: str, message: str, status: int = 422) -> Self:
        return cls(status, f"{field}: {message}", faults=[{"field": field, "message": message}])

    @classmethod
    def invalid(cls, error: ValidationError, whole: str) -> Self:
        """`whole` names what was validated, for a fault that is in no one field of it."""
        found = error.errors(include_url=False, include_context=False, include_input=False)[:_FAULTS_LISTED]
        faults = [Fault(field=_field_name(fault["loc"]) or whole, message=fault["msg"]) for fault in found]
        return cls(422, "; ".join(f"{fault['field']}: {fault['message']}" for fault in faults), faults=faults)

    @classmethod
    def unavailable(cls, detail: str) -> Self:
        return cls(503, detail, headers=[(b"retry-after", b"1")])

    def body(self) -> bytes:
        title = HTTPStatus(self.status).phrase
        problem = Problem(type="about:blank", title=title, status=self.status, detail=str(self))
        if self._faults:
            problem["errors"] = list(self._faults)
        return orjson.dumps(problem)


def problem_for(error: Exception) -> ProblemError:
    """What a client is told. Where the database is, and any traceback, go only to the log."""
    if isinstance(error, ProblemError):
        return error
    if isinstance(error, NoRatingsError):
        return ProblemError(409, str(error))
    if isinstance(error, StoreUnavailableError):
        _log.warning("A write was refused: %s", error)
        return ProblemError.unavailable("the database of live ratings did not confirm the write; it is safe to repeat")
    _log.error("A request failed", exc_info=error)
    return ProblemError(500, "the server failed; its log has the cause")


def _field_name(location: Sequence[int | str]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:100]}" for part in location).removeprefix(".")

"""What a route's function gets first: one request's view of the service. Its annotation says who may call."""

import time
from typing import Annotated

import numpy as np
from fastapi import Depends, Security
from fastapi.security import HTTPBearer
from starlette.types import Scope

from app.serving.access import Access, Gate
from app.serving.problems import ProblemError
from app.serving.service import Service
from reelkin.base.arrays import Floats
from reelkin.data.scale import first_outside
from reelkin.live.model import LiveModel
from reelkin.models.space import Viewer

_LONG_HISTORY = 1_000  # movies
_LONG_RECORD = 50_000  # characters


class LongWorkError(Exception):
    """Asks the dispatcher to run the function again, on a thread."""


class Pause:
    """A route may return a generator that yields `PAUSE` between its steps, and then the reply.

    Under load, the waiting requests then take each step in turn, while its code and data are still in cache.
    """


PAUSE = Pause()


class Call:
    """Short work runs on the event loop, since handing it to a thread would cost more than the work does."""

    __slots__ = ("_gate", "_live", "_scope", "now", "on_loop", "service")

    def __init__(self, service: Service, gate: Gate, scope: Scope) -> None:
        self.service, self._gate, self._scope = service, gate, scope
        self._live = service.live
        self.now = time.time()
        self.on_loop = True

    @property
    def live(self) -> LiveModel:
        """One model version for the whole request, whatever is swapped in meanwhile."""
        if self._live is None:
            raise ProblemError.unavailable(self.service.why_not_ready)
        return self._live

    def require(self, access: Access) -> None:
        self._gate.check(access, self._scope)

    def leave_loop(self, *, when: bool = True) -> None:
        """Call before long work, and before any effect."""
        if when and self.on_loop:
            raise LongWorkError

    def viewer(self, user: str) -> Viewer:
        live = self.live
        self.leave_loop(when=live.record_size(user) > _LONG_RECORD)
        viewer = live.viewer(user, self.now)
        self.leave_loop(when=len(viewer.history.movies) > _LONG_HISTORY)
        return viewer

    def movie_row(self, movie: str, field: str = "movie") -> int:
        row = self.live.movies.rows.get(movie)
        if row is None:
            raise ProblemError.in_field(field, f"there is no movie {movie!r}", 404)
        return row

    def check_scale(self, stars: Floats, field: str) -> None:
        """Compares as float32, in which the model holds its bounds. `{}` in `field` stands for the position."""
        baseline = self.live.model.baseline
        lowest, highest = (np.inf, -np.inf) if baseline is None else (baseline.lowest, baseline.highest)
        if (at := first_outside(stars, lowest, highest)) < len(stars):
            cause = (
                "this model was built from watches and has no scale, so leave the rating out"
                if baseline is None
                else f"{stars[at]:g} is outside the model's scale, {baseline.lowest:g} to {baseline.highest:g}"
            )
            raise ProblemError.in_field(field.format(at), cause)


_key = Security(HTTPBearer(scheme_name="key", description="The value of REELKIN_API_KEY or REELKIN_READ_KEY."))

Anyone = Annotated[Call, Access.EVERYONE, Depends(lambda: None)]
Reader = Annotated[Call, Access.READ, _key]
KeyHolder = Annotated[Call, Access.PRIVATE, _key]
Writer = Annotated[Call, Access.WRITE, _key]

"""The dependency that a route takes first: one request's view of the service. Its alias says who may call."""

import time
from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar, TypeVarTuple

import numpy as np
from fastapi import Depends, Request
from starlette.types import Receive, Scope

from app.serving.access import Access
from app.serving.problems import ProblemError
from app.serving.service import Service
from app.serving.work import INLINE
from reelkin.base.arrays import Floats
from reelkin.data.scale import first_outside
from reelkin.live.model import LiveModel

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class Context:
    __slots__ = ("_live", "_receive", "_scope", "now", "service")

    def __init__(self, service: Service, scope: Scope, receive: Receive) -> None:
        self.service, self._scope, self._receive = service, scope, receive
        self._live = service.follower.live
        self.now = time.time()

    @property
    def live(self) -> LiveModel:
        """One model version for the whole request, whatever is swapped in meanwhile."""
        if self._live is None:
            raise ProblemError.unavailable(self.service.loader.why_not_ready)
        return self._live

    @property
    def trusted(self) -> bool:
        """Whether the caller has a key or counts as local."""
        return self.service.gate.allows(Access.TRUSTED, self._scope)

    @property
    def visible_attributes(self) -> tuple[str, ...] | None:
        """The attributes that this caller may see and filter by. None means all."""
        return None if self.trusted else self.service.settings.public_attributes

    def require(self, access: Access) -> None:
        """For an option that needs more than its route does."""
        self.service.gate.check(access, self._scope)

    async def run(self, cost: float, work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Calls `work` once: here if it is short, else on a thread. `cost` comes from `work.estimate`."""
        if cost <= INLINE:
            return work(*arguments)
        abandoned = Request(self._scope, self._receive).is_disconnected
        return await self.service.workers.run(cost, partial(work, *arguments), abandoned, trusted=self.trusted)

    def movie_row(self, movie: str, field: str = "movie") -> int:
        row = self.live.catalog.row(movie)
        if row is None:
            raise ProblemError.in_field(field, f"there is no movie {movie!r}", 404)
        return row

    def check_scale(self, stars: Floats, field: str) -> None:
        """Compares as float32, in which the model holds its bounds. `{}` in `field` stands for the position."""
        scale = self.live.model.data.scale
        lowest, highest = scale or (np.inf, -np.inf)
        if (at := first_outside(stars, lowest, highest)) < len(stars):
            cause = (
                "this model was built from watches and has no scale, so leave the rating out"
                if scale is None
                else f"{stars[at]:g} is outside the model's scale, {lowest:g} to {highest:g}"
            )
            raise ProblemError.in_field(field.format(at), cause)


class Guard:
    """Checks access. A request that reads then waits until this worker has seen what others have written."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self.reads = access not in (Access.EVERYONE, Access.WRITE)

    async def __call__(self, request: Request) -> Context:
        service: Service = request.app.state.service
        service.gate.check(self.access, request.scope)
        if self.reads and (catching_up := service.follower.catching_up()):
            await catching_up
        return Context(service, request.scope, request.receive)


Anyone = Annotated[Context, Depends(Guard(Access.EVERYONE))]
Public = Annotated[Context, Depends(Guard(Access.PUBLIC))]  # for what says nothing of a stored user
Trusted = Annotated[Context, Depends(Guard(Access.TRUSTED))]  # for a stored user's lists and predictions
KeyHolder = Annotated[Context, Depends(Guard(Access.KEY))]
Writer = Annotated[Context, Depends(Guard(Access.WRITE))]

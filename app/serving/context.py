"""The dependency that a route takes first: one request's view of the service. Its alias says who may call."""

import time
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Annotated, TypeVar, TypeVarTuple

import numpy as np
from fastapi import Depends, Request
from starlette.types import Receive, Scope

from app.schemas.filters import Filtered
from app.serving.access import Access, Caller
from app.serving.problems import ProblemError
from app.serving.service import Service
from app.serving.work import INLINE
from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.errors import FieldError
from reelkin.base.live_ids import UNKNOWN
from reelkin.catalog.filters import Condition, Filters
from reelkin.data.scale import first_outside
from reelkin.live.model import LiveModel
from reelkin.models.space import Viewer

_TOKEN_MINUTES = 5  # for a device's clock, and for a retry

Returned = TypeVar("Returned")
Arguments = TypeVarTuple("Arguments")


class Context:
    __slots__ = ("_for_some_users", "_live", "_receive", "_scope", "now", "service")

    def __init__(self, service: Service, scope: Scope, receive: Receive) -> None:
        self.service, self._scope, self._receive = service, scope, receive
        self._live = service.follower.live
        self._for_some_users: tuple[Access, ...] = ()
        self.now = time.time()

    @property
    def live(self) -> LiveModel:
        """One model version for the whole request, whatever is swapped in meanwhile."""
        return self._live or self.require_model()

    def require_model(self) -> LiveModel:
        if self._live is None:
            raise ProblemError.unavailable(self.service.loader.why_not_ready)
        return self._live

    @property
    def caller(self) -> Caller:
        return self.service.gate.caller(self._scope)

    @property
    def trusted(self) -> bool:
        """Whether the caller has a key or, on a server with none, is local."""
        return Access.TRUSTED in self.caller.granted

    @property
    def visible_attributes(self) -> tuple[str, ...] | None:
        """The attributes that this caller may see and filter by. None means all."""
        return None if self.trusted else self.service.settings.public_attributes

    @property
    def imposed(self) -> Sequence[Condition]:
        """The conditions of REELKIN_WHERE and of the caller's token. No answer is given without them."""
        site, token = self.service.gate.where, self.caller.token
        if site:
            self._check_imposed(site, "REELKIN_WHERE", 503)
        if token and token.where:
            self._check_imposed(token.where, "the token's `where`", 403)
            return (*site, *token.where)
        return site

    def visible_in(self, query: Filtered) -> tuple[str, ...] | None:
        """The attributes that these options may name."""
        return None if query.is_vetted else self.visible_attributes

    def filters(self, query: Filtered) -> Filters:
        """The request's own, checked, and those that are imposed. Every list takes its filters from here."""
        visible = self.visible_in(query) if query.where or query.fields else None
        return query.filters(self.live.catalog, visible).narrowed(self.imposed)

    def require(self, access: Access) -> None:
        """The guard calls this for the route. Call it too for an option that needs more."""
        if not self.service.gate.check(access, self._scope, self._live):
            self._for_some_users += (access,)

    def check_user(self, user: str) -> None:
        """For a user who is named outside the path, since a token opens only its own."""
        for access in self._for_some_users:
            self.service.gate.check(access, self._scope, self._live, user)

    def viewer(self, user: str) -> Viewer:
        self.check_user(user)
        live = self.live
        return live.passing_over(live.viewer(user, self.now), self.service.recorder.passed_over.get(user))

    def check_events(
        self, users: Sequence[str], times: Sequence[float | None], field: str, shown: int | None = None
    ) -> None:
        """A token writes only its own user's events, at a bounded rate, and can't date them into a trend.

        `field` leads the name of the field at fault, and `{}` in it stands for the event's position. Impressions give
        the number of movies `shown`, and have a rate of their own, so that they can't crowd a play out.
        """
        if token := self.caller.token:
            for at, (user, moment) in enumerate(zip(users, times, strict=True)):
                self.check_user(user)
                if moment is not None and abs(moment - self.now) > _TOKEN_MINUTES * 60:
                    cause = f"with a viewer's token it must be within {_TOKEN_MINUTES} minutes of now, so leave it out"
                    raise ProblemError.in_field(field.format(at) + "timestamp", cause)
            if shown is None:
                self.service.gate.token_events.spend(token.user, len(users))
            else:
                self.service.gate.token_impressions.spend(token.user, shown)

    async def run(self, cost: float, work: Callable[[*Arguments], Returned], *arguments: *Arguments) -> Returned:
        """Calls `work` once: here if it is short, else on a thread. `cost` comes from `work.estimate`."""
        if cost <= INLINE:
            return work(*arguments)
        abandoned = Request(self._scope, self._receive).is_disconnected
        return await self.service.workers.run(cost, partial(work, *arguments), abandoned, trusted=self.trusted)

    def disclosed(self, rows: Rows) -> Mask:
        """To a public caller or a token, a movie does not exist if it is hidden or fails an imposed condition."""
        return np.ones(len(rows), np.bool_) if self.trusted else self.live.catalog.disclosed(rows, self.imposed)

    def movie_rows(self, movies: Collection[str]) -> Rows:
        """UNKNOWN for each that does not exist for this caller."""
        rows = self.live.catalog.rows(movies)
        if not self.trusted:
            rows[~self.disclosed(rows)] = UNKNOWN
        return rows

    def movie_row(self, movie: str, field: str = "movie") -> int:
        row = self.live.catalog.row(movie)
        if row is None or not (self.trusted or self.disclosed(np.array([row], np.int32)).item()):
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

    def _check_imposed(self, where: Sequence[Condition], source: str, status: int) -> None:
        try:
            self.live.catalog.check(where)
        except FieldError as error:
            is_secret = where is self.service.gate.where and not self.trusted  # a token's holder can read its claims
            cause = "a request with a key shows why" if is_secret else error.message
            raise ProblemError(status, f"{source} does not fit the catalog: {cause}") from None


class Guard:
    """Checks access. A request that reads then waits until this worker has seen what others have written."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self.reads = access is not Access.EVERYONE and not access.writes

    async def __call__(self, request: Request) -> Context:
        service: Service = request.app.state.service
        self.check_early(service, request.scope)
        return await self.enter(service, request.scope, request.receive)

    def check_early(self, service: Service, scope: Scope) -> None:
        """Before anything is read or waited for."""
        service.gate.check(self.access, scope, service.follower.live)

    async def enter(self, service: Service, scope: Scope, receive: Receive) -> Context:
        if self.reads and (catching_up := service.follower.catching_up()):
            await catching_up
        context = Context(service, scope, receive)
        context.require(self.access)  # for the model that will answer, which may no longer be the sample
        return context


Anyone = Annotated[Context, Depends(Guard(Access.EVERYONE))]
Public = Annotated[Context, Depends(Guard(Access.PUBLIC))]  # for what says nothing of a stored user
KeyHolder = Annotated[Context, Depends(Guard(Access.KEY))]
Writer = Annotated[Context, Depends(Guard(Access.WRITE))]

# A user's own token opens these too. A user who is not in the path goes through `viewer` or `check_events`.
Trusted = Annotated[Context, Depends(Guard(Access.TRUSTED))]  # for a stored user's lists and predictions
HistoryReader = Annotated[Context, Depends(Guard(Access.HISTORY))]
EventWriter = Annotated[Context, Depends(Guard(Access.EVENTS))]

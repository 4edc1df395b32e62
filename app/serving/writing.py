"""Writes to the live store. Those that are waiting share a commit, and so one flush to the disk."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NamedTuple

from app.serving.examples import THROWAWAY
from app.serving.following import ANSWER_SECONDS, Follower
from reelkin.base.errors import StoreUnavailableError
from reelkin.catalog.movie import MoviePatch
from reelkin.data.events import Action
from reelkin.data.folding import holding
from reelkin.live.fields import LISTED, fields_of
from reelkin.live.model import LiveModel
from reelkin.live.records import MOST_AHEAD, Arrival, Event
from reelkin.live.scoreboard import Scoreboard
from reelkin.live.store import LiveStore
from reelkin.live.tallies import Tally

_COMMIT_SIZE = 5_000  # events and movies, past which a commit takes no further request

_log = logging.getLogger(__name__)


class _Write(NamedTuple):
    events: Sequence[Event]
    movies: Mapping[str, MoviePatch]
    now: float
    deadline: float
    done: asyncio.Future[None]


class Writer:
    """A write is on disk when it returns, and this worker's next read sees it. Each may raise StoreUnavailableError."""

    def __init__(self, follower: Follower) -> None:
        self._follower, self._scoreboard = follower, Scoreboard()
        self._waiting: deque[_Write] = deque()
        self._draining: asyncio.Task[None] | None = None
        self.idle = threading.Event()  # for other threads, whose work can wait for a write
        self.idle.set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            if self._draining:
                self._draining.cancel()

    async def write(self, events: Sequence[Event] = (), movies: Mapping[str, MoviePatch] = {}) -> None:
        """All or nothing."""
        events = [event for event in events if event.user not in THROWAWAY]
        movies = {movie: patch for movie, patch in movies.items() if movie not in THROWAWAY}
        done = asyncio.get_running_loop().create_future()
        self._waiting.append(_Write(events, movies, time.time(), time.monotonic() + ANSWER_SECONDS, done))
        self.idle.clear()
        self._draining = self._draining or asyncio.create_task(self._drain())
        await done

    async def erase(self, user: str) -> None:
        if user not in THROWAWAY or len(self.live.events(user)):  # which an earlier release may have stored
            await self._follower.ask(partial(self._erase, user))

    async def merge(self, user: str, visitor: str) -> int:
        """Moves the visitor's events to the user, with their dates, and counts the movies."""
        return await self._follower.ask(partial(self._merge, user, visitor))

    @property
    def live(self) -> LiveModel:
        """The one that has taken in the writes so far, though it may have been swapped in since a request began."""
        assert self._follower.live
        return self._follower.live

    async def _drain(self) -> None:
        while self._waiting:
            writes, size = [], 0
            while self._waiting and size < _COMMIT_SIZE:
                writes.append(write := self._waiting.popleft())
                size += len(write.events) + len(write.movies)
            await self._answer(writes)
        self._draining = None
        self.idle.set()

    async def _answer(self, writes: list[_Write]) -> None:
        """If a shared commit fails, each write gets one of its own, so that it fails alone."""
        try:
            await self._follower.ask(partial(self._commit, writes), writes[0].deadline - time.monotonic())
        except Exception as error:
            if len(writes) > 1:
                for write in writes:
                    await self._answer([write])
            elif not writes[0].done.cancelled():
                writes[0].done.set_exception(error)
        else:
            for write in writes:
                if not write.done.cancelled():
                    write.done.set_result(None)

    def _commit(self, writes: list[_Write], store: LiveStore) -> None:
        live, arrivals = self.live, []
        fields: dict[tuple[str, str], object] = {}
        for events, movies, now, _, _ in writes:
            for event in events:
                arrivals.append(Arrival(event, live.after_all(*event[:2], now) if event.time is None else now))
            for movie, patch in movies.items():
                named = ({LISTED: True} if live.would_add(movie, patch) else {}) | fields_of(patch)
                fields |= {(movie, name): value for name, value in named.items()}
        commit = store.write(arrivals, fields, self._scores(live, writes), followed=live.position)
        if fields or not live.take_commit(commit):
            self._follow(store)

    def _scores(self, live: LiveModel, writes: list[_Write]) -> list[tuple[str, Tally]]:
        """What these writes add to the scoreboard. No rating is refused for a fault in that."""
        scores: list[tuple[str, Tally]] = []
        try:
            for events, _, now, _, _ in writes:
                dated = [Event(*event[:4], now) if event.time is None else event for event in events]
                scores += self._scoreboard.judge(live, dated).items()
        except Exception:
            _log.exception("Keeping score failed")
        return scores

    def _erase(self, user: str, store: LiveStore) -> None:
        """It covers what the user's history holds now, though some of that may be dated ahead."""
        self._follower.follow(store)
        now = time.time()
        store.erase(user, min(self.live.after_all(user, None, now), now + MOST_AHEAD))
        self._follow(store)

    def _merge(self, user: str, visitor: str, store: LiveStore) -> int:
        """It is tried again if another worker changes the visitor's history meanwhile."""
        while True:
            self._follower.follow(store)
            live = self.live
            held = live.events(visitor)
            held = held.compress(holding(held) & (held["action"] != Action.FORGET))
            events = [
                Event(visitor, live.catalog.id(row), Action(action), value, moment)
                for _, row, moment, value, action in held.tolist()
            ]
            now = live.after_all(visitor, None, time.time())
            if (moved := store.merge(user, visitor, events, now, live.position)) is not None:
                self._follow(store)
                return moved

    def _follow(self, store: LiveStore) -> None:
        """The write is safe by now, so it has not failed if this does."""
        with suppress(StoreUnavailableError):
            self._follower.follow(store)

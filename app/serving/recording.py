"""Takes impressions, plays and enrollments without waiting, and writes them in batches on a thread of its own."""

import asyncio
import logging
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from operator import itemgetter
from typing import Generic, TypeVar

from app.serving.background import repeating
from app.serving.examples import THROWAWAY
from app.serving.following import ANSWER_SECONDS
from app.serving.problems import ProblemError
from reelkin.base.errors import StoreUnavailableError
from reelkin.base.settings import Settings
from reelkin.live.cohorts import watched_before
from reelkin.live.experiments import drop_spent_enrollments
from reelkin.live.model import LiveModel
from reelkin.live.sink import MOST_FOLLOWED, Enrollment, Mark, Play, Sink
from reelkin.live.store import LiveStore
from reelkin.measuring.experiments import Experiment, Variant
from reelkin.measuring.impressions import Impression, day_of

_ROUND_SECONDS = 0.2
_TIDY_SECONDS = 600
_MOST_WAITING = 500_000  # movies shown, or plays, or enrollments
_MOST_LISTS = 1_000  # that one worker counts apart between two tidyings, since a viewer's token can make labels up
_OTHER_LISTS = "(other)"
_AT_ONCE = 50  # entries in a transaction

_log = logging.getLogger(__name__)

Entry = TypeVar("Entry", Impression, Play, Enrollment)
Listed = TypeVar("Listed", Impression, Play)
Returned = TypeVar("Returned")


class _Queue(Generic[Entry]):
    """The event loop adds to it, and whoever holds the database takes from it."""

    def __init__(self, size_of: Callable[[Entry], int] = lambda _: 1) -> None:
        self._entries: deque[Entry] = deque()
        self._size_of: Callable[[Entry], int] = size_of
        self._added = self._written = 0

    def add(self, entries: Sequence[Entry]) -> bool:
        """False if it is full."""
        if self._added - self._written >= _MOST_WAITING:
            return False
        entries = [one for one in entries if one.user not in THROWAWAY]
        self._added += sum(map(self._size_of, entries))
        self._entries.extend(entries)
        return True

    def drain(self, write: Callable[[Sequence[Entry]], None]) -> None:
        """What the database could not take waits for the next time. Each user's entries go together."""
        entries = sorted((self._entries.popleft() for _ in range(len(self._entries))), key=itemgetter(0))
        for start in range(0, len(entries), _AT_ONCE):
            some = entries[start : start + _AT_ONCE]
            try:
                write(some)
            except StoreUnavailableError:
                self._entries.extendleft(reversed(entries[start:]))
                raise
            except Exception:
                _log.exception("Some measurements could not be written, and are dropped")
            self._written += sum(map(self._size_of, some))


class Recorder:
    """It also follows what serving needs of those tables, so that no request reads them."""

    def __init__(self, settings: Settings, writer_idle: threading.Event) -> None:
        self.passed_over: OrderedDict[str, str] = OrderedDict()  # summaries by user
        self._store = LiveStore(settings)
        self._store.database.is_durable = False
        self._sink, self._lock, self._mark = Sink(self._store.database, writer_idle), threading.Lock(), Mark()
        self._impressions = _Queue[Impression](lambda one: len(one.movies))
        self._plays, self._enrollments = _Queue[Play](), _Queue[Enrollment]()
        self._moved: dict[str, dict[int, int]] = {}  # by user and experiment, the variants that came with a merge
        self._enrolled: dict[str, set[int]] = {}  # by user, the experiments that need not be written again
        self._lists: set[str] = set()
        self._is_started, self._next_tidying = False, 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            with repeating(self._record, _ROUND_SECONDS):
                yield
        finally:
            with suppress(StoreUnavailableError):
                self.call(self._close)

    def start(self) -> None:
        """Before a model is served. Until then the database is left alone."""
        self._is_started = True
        self.call(self._follow)

    def add_impressions(self, impressions: Sequence[Impression]) -> None:
        if not self._impressions.add(self._with_bounded_lists(impressions)):
            raise ProblemError.unavailable("too many impressions are waiting for the database; none of these was taken")

    def add_plays(self, plays: Sequence[Play]) -> None:
        self._plays.add(self._with_bounded_lists(plays))

    def enroll(self, live: LiveModel, experiment: Experiment, user: str, now: float) -> Variant:
        variant = self._moved.get(user, {}).get(experiment.id)
        if variant is None:
            variant = experiment.variant_for(user)
        if len(self._enrolled) > MOST_FOLLOWED:
            self._enrolled = {}
        enrolled = self._enrolled.setdefault(user, set())
        if experiment.id not in enrolled:
            enrollment = Enrollment(user, now, experiment.id, variant, watched_before(live, user, now))
            if self._enrollments.add([enrollment]):
                enrolled.add(experiment.id)
        return experiment.variants[variant]

    async def ask(self, work: Callable[[Sink], Returned]) -> Returned:
        """Runs `work` once this worker's batches are written. Serving then follows what it has changed."""

        def in_step(sink: Sink) -> Returned:
            self._flush(sink)
            result = work(sink)
            self._follow(sink)
            return result

        return await asyncio.to_thread(self.call, in_step)

    async def merge(self, user: str, visitor: str) -> None:
        await self.ask(lambda sink: sink.merge(user, visitor, day_of(time.time())))
        self._enrolled.pop(visitor, None)

    def forget(self, user: str) -> None:
        for known in (self.passed_over, self._moved, self._enrolled):
            known.pop(user, None)

    def call(self, work: Callable[[Sink], Returned]) -> Returned:
        """From any thread but the event loop's."""
        if not self._lock.acquire(timeout=ANSWER_SECONDS):
            raise StoreUnavailableError(f"the database of live ratings took over {ANSWER_SECONDS:g} seconds")
        try:
            return work(self._sink)
        finally:
            self._lock.release()

    def _record(self) -> None:
        """The follower reports a database that is down."""
        if self._is_started:
            with suppress(StoreUnavailableError):
                for step in (self._flush, self._follow, self._tidy):
                    self.call(step)

    def _flush(self, sink: Sink) -> None:
        self._enrollments.drain(sink.add_enrollments)
        self._plays.drain(sink.add_plays)
        self._impressions.drain(partial(sink.add_impressions, today=day_of(time.time())))

    def _close(self, sink: Sink) -> None:
        with self._store:
            self._flush(sink)

    def _follow(self, sink: Sink) -> None:
        news = sink.news(self._mark)
        if news.is_fresh:
            self.passed_over, self._moved, self._enrolled = OrderedDict(), {}, {}
        for user in news.erased:
            self.forget(user)
        for user, summary in news.passed:
            if summary is None:
                self.passed_over.pop(user, None)
            else:
                self.passed_over[user] = summary
                self.passed_over.move_to_end(user)
        while len(self.passed_over) > MOST_FOLLOWED:
            self.passed_over.popitem(last=False)
        for user, experiment, variant in news.moved:
            self._moved.setdefault(user, {})[experiment] = variant
        self._mark = news.mark

    def _tidy(self, sink: Sink) -> None:
        """For a part of each round, until nothing is left to expire."""
        deadline = time.monotonic() + _ROUND_SECONDS / 4
        while self._next_tidying <= time.monotonic() < deadline:
            if not (sink.expire(day_of(time.time()), _AT_ONCE) or drop_spent_enrollments(self._store.database)):
                self._next_tidying, self._enrolled, self._lists = time.monotonic() + _TIDY_SECONDS, {}, set()

    def _with_bounded_lists(self, entries: Sequence[Listed]) -> Sequence[Listed]:
        lists = self._lists
        for label in {one.list for one in entries} - lists:
            if len(lists) >= _MOST_LISTS:
                return [one if one.list in lists else one._replace(list=_OTHER_LISTS) for one in entries]
            lists.add(label)
        return entries

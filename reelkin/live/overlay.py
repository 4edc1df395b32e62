"""Live events laid over those that a build read. Servers and builds both do so through `Overlay`."""

from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import Rows, Times
from reelkin.base.kernels import brief_kernel, kernel
from reelkin.data.events import EVENT, NO_EVENTS, Action, Events
from reelkin.data.facts import FACTS, NO_KIND, Facts, facts_of
from reelkin.data.folding import VIEWING, fact_of, holding, progress_of
from reelkin.data.log import NO_TIMES, EventLog, append, empty_log, events_of, trimmed
from reelkin.live.records import in_order
from reelkin.live.spans import joined, of_user, spans_of, spliced, within


class Overlay(NamedTuple):
    """Immutable, at 21 bytes for a live event."""

    built: EventLog
    lead: float = 0.0  # see `Handover.lead`
    live: Events = NO_EVENTS  # by user, then by time, then in the order of writing
    erased_until: Times = NO_TIMES  # by the build's user row, the time up to which its events are void; NaN for none

    def with_events(self, new: Events) -> Self:
        """For events in the order of writing. Costs one copy of the live events."""
        users = np.unique(new["user"])
        spans = spans_of(self.live, users)
        events = joined(within(self.live, spans), new)
        events = events.take(in_order(events, len(events) - len(new)))
        events = events.compress(holding(events))
        return self._replace(live=spliced(self.live, spans, events, spans_of(events, users)))

    def of_user(self, user: int, new: Events) -> Self:
        """The same for one user's new events. It has nobody else's, so it is cheap."""
        events = joined(of_user(self.live, user), new)
        return self._replace(live=events.take(in_order(events, len(events) - len(new))))

    def without_users(self, users: Rows, until: Times) -> Self:
        """Without these distinct users' live events, or their built ones that are undated or dated up to `until`."""
        count = len(self.built.offsets) - 1
        erased_until = self.erased_until.copy() if len(self.erased_until) else np.full(count, np.nan)
        known = users < count
        erased_until[users[known]] = np.fmax(erased_until[users[known]], until[known])
        return self._replace(live=self.live.compress(~np.isin(self.live["user"], users)), erased_until=erased_until)


@brief_kernel
def merged(overlay: Overlay, user: int) -> Events:
    """A user's built and live events, in order of time. Of two at the same time, the built one leads."""
    built, live, lead = events_of(overlay.built, user), of_user(overlay.live, user), overlay.lead
    until = overlay.erased_until[user] if user < len(overlay.erased_until) else np.nan

    # The live events that can overrule a built one, as a chain for each movie.
    movie_count = 0
    for event in live:
        if lead > 0 or event["action"] == Action.FORGET.value:
            movie_count = max(movie_count, event["movie"] + 1)
    lasts, earlier = np.full(movie_count, -1, np.int32), np.empty(len(live), np.int32)
    for at, event in enumerate(live):
        if event["movie"] < movie_count:
            earlier[at], lasts[event["movie"]] = lasts[event["movie"]], at

    events, size, taken = np.empty(len(built) + len(live), EVENT), 0, 0
    for event in built:
        rival = lasts[event["movie"]] if event["movie"] < movie_count else -1
        while rival >= 0 and not _overrules(live[rival], event, lead):
            rival = earlier[rival]
        if rival < 0 and not event["time"] <= until:
            while taken < len(live) and live[taken]["time"] < event["time"]:
                events[size], size, taken = live[taken], size + 1, taken + 1
            events[size], size = event, size + 1
    for event in live[taken:]:
        events[size], size = event, size + 1
    return events[:size]


@kernel
def merged_log(overlay: Overlay, users: Rows) -> EventLog:
    """The events that hold, for these users in this order."""
    built = overlay.built
    log = empty_log(len(users), len(built.movies) + len(overlay.live), len(built.times) + len(overlay.live) > 0)
    for at, user in enumerate(users):
        events = merged(overlay, np.int64(user))  # type: ignore[arg-type]
        kept = holding(events)
        for place, event in enumerate(events):
            kept[place] &= event["action"] != Action.FORGET.value
        append(log, at, events, kept)
    return trimmed(log)


@kernel
def facts_at(overlay: Overlay, pairs: Events, movie_count: int) -> Facts:
    """The facts about the user and movie of each event. `pairs` is in order of user."""
    found = np.zeros(len(pairs), FACTS)
    rows, owners = np.empty(movie_count, np.int32), np.full(movie_count, -1, np.int32)
    facts = found[:0]
    for at, pair in enumerate(pairs):
        user = pair["user"]
        if at == 0 or user != pairs[at - 1]["user"]:
            facts = facts_of(merged(overlay, np.int64(user)), rows[:0])  # type: ignore[arg-type]
            for row, one in enumerate(facts):
                rows[one["movie"]], owners[one["movie"]] = row, user
        if owners[pair["movie"]] == user:
            found[at] = facts[rows[pair["movie"]]]
        else:
            found[at]["kind"] = NO_KIND
            found[at]["stars"] = found[at]["time"] = found[at]["progress"] = found[at]["played_at"] = np.nan
    return found


@brief_kernel
def _overrules(live: np.void, built: np.void, lead: float) -> bool:
    """Beyond what the order of time does. A play that got further than the live one is taken to be the later."""
    if built["time"] > live["time"] + lead:
        return False
    if live["action"] == Action.FORGET.value:
        return True
    is_further = fact_of(built) == VIEWING and progress_of(built) > progress_of(live)
    return bool(built["time"] > live["time"] and fact_of(built) == fact_of(live) and not is_further)

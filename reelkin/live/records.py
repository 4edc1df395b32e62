"""Events as callers send them and as the store keeps them: a row for each that holds, so reports don't pile up."""

import math
import struct
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Offsets, Rows
from reelkin.data.events import DAY, EVENT, HALF, UNDATED, Action, Events
from reelkin.data.folding import holding
from reelkin.data.scale import Scale

MOST_AHEAD = DAY  # seconds by which a timestamp may lie in the future

# The database holds an event as these 15 bytes in Base64. Any number of them joined end to end decode to an array, so a
# worker loads a million without making an object of any. A report is one of progress that changes nobody's taste.
PACKED = np.dtype([("time", "<f8"), ("value", "<f4"), ("action", "u1"), ("is_report", "?"), ("spare", "u1")])
PACKED_LENGTH = 20
_PACKED = struct.Struct("<dfB?x")

Pair = tuple[str, str]  # a user and a movie


class Event(NamedTuple):
    """What a caller says that a user did."""

    user: str
    movie: str
    action: Action
    value: float = math.nan
    time: float | None = None  # None: now, and in any case after all that is known of the pair


class Arrival(NamedTuple):
    event: Event
    now: float  # or the time of the pair's newest event in the model, if that is later


class Stored(NamedTuple):
    """What the store has on a pair."""

    rows: Mapping[int, str]  # packed events, by ascending position
    erased_at: float  # UNDATED if the user never was


class Entries(NamedTuple):
    """Stored events, in the order of writing."""

    users: Sequence[str]
    movies: Sequence[str]
    packed: NDArray[np.void]

    @classmethod
    def of(cls, users: Sequence[str], movies: Sequence[str], joined: str) -> Self:
        return cls(users, movies, np.frombuffer(a2b_base64(joined), PACKED))

    def events(self, users: Rows, movies: Rows) -> Events:
        events = np.empty(len(self.packed), EVENT)
        events["user"], events["movie"] = users, movies
        for field in ("time", "value", "action"):
            events[field] = self.packed[field]
        return events


def pack(time: float, value: float, action: int, is_report: bool = False) -> str:
    return b2a_base64(_PACKED.pack(time, value, action, is_report), newline=False).decode()


def time_of(dated: float | None, now: float, newest: float) -> float:
    """An event with no time comes after the newest of its pair."""
    return max(now, math.nextafter(newest, math.inf)) if dated is None else dated


def settle(arrivals: Sequence[Arrival], stored: Mapping[Pair, Stored]) -> tuple[list[int], list[tuple[str, str, str]]]:
    """The positions of the rows that go, and the rows that come. `stored` may leave out a pair that has nothing."""
    numbers: dict[Pair, int] = {}  # to `fold`, the pairs are one user's movies
    newest: dict[Pair, float] = {}
    old, positions, halfway = [], [], set()
    for pair, (rows, _) in stored.items():
        for position, packed in rows.items():
            time, value, action, _ = _PACKED.unpack(a2b_base64(packed))
            old.append((0, numbers.setdefault(pair, len(numbers)), time, value, action))
            positions.append(position)
            newest[pair] = max(time, newest.get(pair, UNDATED))
            if action == Action.PLAY and value >= float(HALF):
                halfway.add(pair)

    new, added = [], []
    for (user, movie, action, value, dated), now in arrivals:
        pair = user, movie
        time = time_of(dated, now, before := newest.get(pair, UNDATED))
        packed = pack(time, value, action, action == Action.PLAY and (pair in halfway or value < float(HALF)))
        if dated is not None and (known := stored.get(pair)) and (time < known.erased_at or _is_retry(packed, known)):
            continue
        newest[pair] = max(time, before)
        new.append((0, numbers.setdefault(pair, len(numbers)), time, value, action))
        added.append((user, movie, packed))
    if len(numbers) == len(old) + len(new):  # no two events meet
        return [], added

    events = np.array(old + new, EVENT)
    order, holds = in_order(events, len(old)), np.zeros(len(events), np.bool_)
    holds[order[holding(events.take(order))]] = True
    gone = [position for position, held in zip(positions, holds.tolist(), strict=False) if not held]
    return gone, [row for row, held in zip(added, holds[len(old) :].tolist(), strict=True) if held]


def in_order(events: Events, first_new: int = 0) -> Offsets:
    """The places of events by user and time. The new ones are in the order of writing, and one that forgets a pair
    leaves out the pair's events before it.
    """
    order = np.lexsort((events["time"], events["user"]))
    forgetting = (events["action"][first_new:] == Action.FORGET.value).nonzero()[0] + first_new
    if not len(forgetting):
        return order
    pairs = np.unique(pairs_of(events), return_inverse=True)[1]
    forgotten_at = np.zeros(len(events), np.int64)
    np.maximum.at(forgotten_at, pairs[forgetting], forgetting)
    return order[order >= forgotten_at[pairs[order]]]


def pairs_of(events: Events) -> Offsets:
    """One number for each event's user and movie."""
    return np.asarray(events["user"].astype(np.int64) << 32 | events["movie"])


def off_scale(events: Events, scale: Scale | None) -> NDArray[np.bool_]:
    """The ratings that a model sets aside. One with no scale can use none."""
    lowest, highest = scale or (np.inf, -np.inf)
    stars = events["value"]
    return (events["action"] == Action.WATCH.value) & ((stars < lowest) | (stars > highest))  # type: ignore[no-any-return]


def _is_retry(packed: str, known: Stored) -> bool:
    """Whether the store has this very event, whether or not as a report."""
    return any(a2b_base64(row)[:13] == a2b_base64(packed)[:13] for row in known.rows.values())

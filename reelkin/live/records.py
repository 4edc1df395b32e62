"""What the store keeps about a user and a movie, and how that overrides what a build read.

An entry holds the pair's whole live state, never a step. Laying it over data that already has some or all of it gives
the same result, so no build, swap or rollback can count a change twice.
"""

import math
import struct
from binascii import a2b_base64, b2a_base64
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Kinds, Offsets, Rows, Times
from reelkin.base.kernels import brief_kernel
from reelkin.data.events import Kind, strength
from reelkin.data.history import History
from reelkin.data.scale import Scale

NO_EVENT = 255  # in place of a kind
NEVER = -math.inf
MOST_AHEAD = 86_400  # seconds by which a timestamp may lie in the future

# The database holds an `Entry` as these 21 bytes in Base64. Any number of them joined end to end decode to an array, so
# a worker loads a million without making an object of any.
PACKED = np.dtype([("kind", "u1"), ("stars", "<f4"), ("time", "<f8"), ("cleared", "<f8")])
_PACKED = struct.Struct("<Bfdd")
_OPINION = 3  # its `strength`


class Event(NamedTuple):
    """What a caller says that a user did."""

    user: str
    movie: str
    kind: Kind | None  # None: forget all that is known of the pair
    stars: float = math.nan
    time: float | None = None  # None: now, and whatever the date of what it replaces


class Entry(NamedTuple):
    """The event that holds among a pair's live ones. Other events dated up to `cleared`, or undated, are void."""

    kind: int = NO_EVENT
    stars: float = math.nan
    time: float = NEVER
    cleared: float = NEVER

    @classmethod
    def unpack(cls, packed: str) -> Self:
        return cls(*_PACKED.unpack(a2b_base64(packed)))

    def pack(self) -> str:
        return b2a_base64(_PACKED.pack(*self), newline=False).decode()

    @property
    def strength(self) -> int:
        return -1 if self.kind == NO_EVENT else strength(self.kind, self.stars)

    def after(self, event: Event, now: float, held: "Entry | None") -> "Entry":
        """The entry once `event` has arrived. `held` is what the user's history shows, if that is dated after `now`.

        A stronger event always stays. Of equally strong ones the newer holds, but a rating replaces any that came live,
        and an event with no time replaces any at all.
        """
        if event.kind is None:
            return Entry(cleared=max(now, self.time, self.cleared, held.time if held else NEVER))
        new = Entry(int(event.kind), event.stars, now if event.time is None else event.time, self.cleared)
        replaced = (self, held) if event.time is None else () if math.isnan(event.stars) else (self,)
        for other in filter(None, replaced):
            if not other.time > new.time or other.strength != new.strength:
                continue
            if new.strength == _OPINION:
                new = new._replace(cleared=max(new.cleared, other.time))
            else:  # clearing would take opinions with it
                new = new._replace(time=other.time)
        outdated = self.time > new.time and not replaced
        return self if (self.strength, outdated) > (new.strength, False) else new

    def under(self, later: "Entry") -> "Entry":
        """One entry that does what laying this one and then `later` does."""
        stays = self.time > later.cleared and (self.strength, self.time) > (later.strength, later.time)
        return (self if stays else later)._replace(cleared=max(self.cleared, later.cleared))


class Entries(NamedTuple):
    """In the order of writing."""

    users: Sequence[str]
    movies: Sequence[str]
    packed: NDArray[np.void]

    @classmethod
    def of(cls, users: Sequence[str], movies: Sequence[str], joined: str) -> Self:
        return cls(users, movies, np.frombuffer(a2b_base64(joined), PACKED))


def off_scale(stars: Floats, scale: Scale | None) -> NDArray[np.bool_]:
    """The ratings that a model sets aside. One with no scale can use none."""
    return ~np.isnan(stars) if scale is None else (stars < scale.lowest) | (stars > scale.highest)


@brief_kernel
def gives_way(
    kind: int, stars: float, time: float, new_kind: int, new_stars: float, new_time: float, cleared: float
) -> bool:
    """Whether an event goes when an entry is laid over it."""
    if cleared > NEVER and not time > cleared:
        return True
    lead = strength(new_kind, new_stars) - strength(kind, stars)
    return new_kind != NO_EVENT and (lead > 0 or (lead == 0 and not time > new_time))


def history_of(movies: Rows, stars: Floats, times: Times, kinds: Kinds) -> History:
    """From a visitor's events in any order, without those at row -1. Of equals for one movie, the last given holds."""
    # NumPy sorts, since a sort takes Numba seconds to compile.
    return History(*_holding(movies, stars, times, kinds, times.argsort(kind="stable")))


@brief_kernel
def _holding(
    movies: Rows, stars: Floats, times: Times, kinds: Kinds, by_time: Offsets
) -> tuple[Rows, Floats, Times, Kinds]:
    last_row = 0
    for movie in movies:
        last_row = max(last_row, movie)
    holders = np.empty(last_row + 2, np.int32)  # by movie row; -1 falls on the spare one
    for at in range(len(movies) - 1, -1, -1):
        holders[movies[at]] = at
    for at, movie in enumerate(movies):
        old = holders[movie]
        if old != at and gives_way(kinds[old], stars[old], times[old], kinds[at], stars[at], times[at], NEVER):
            holders[movie] = at
    kept, size = (np.empty_like(movies), np.empty_like(stars), np.empty_like(times), np.empty_like(kinds)), 0
    for undated in (True, False):
        for at in by_time:
            if holders[movies[at]] == at and movies[at] >= 0 and np.isnan(times[at]) == undated:
                kept[0][size], kept[1][size], kept[2][size], kept[3][size] = movies[at], stars[at], times[at], kinds[at]
                size += 1
    return kept[0][:size], kept[1][:size], kept[2][:size], kept[3][:size]

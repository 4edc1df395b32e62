"""Everyone's history as it is now: the build's ratings, with the live entries laid over them."""

import threading
from itertools import chain
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Rows, Times
from reelkin.data.changes import RatingChanges
from reelkin.data.history import History
from reelkin.data.ratings import Ratings
from reelkin.live.overlay import UPDATE, Overlay, Updates
from reelkin.live.records import NO_EVENT, Entry, gives_way

_MOST_WAITING = 2_000

_Update = tuple[int, int, int, float, float, float]  # as `UPDATE`


class _State(NamedTuple):
    overlay: Overlay
    waiting: dict[int, dict[int, list[_Update]]]  # by user and movie row; a user's dict is replaced, never changed


class Histories:
    """Any thread may read, with no lock, while others write.

    Merging into the overlay copies every live event. So an update first waits beside it, at a cost that depends on
    nothing else, and many are merged at once.
    """

    def __init__(self, ratings: Ratings) -> None:
        self.touched = np.zeros(ratings.user_count, np.bool_)  # by the build's user rows
        self._state, self._waiting = _State(Overlay(ratings), {}), 0
        self._lock = threading.Lock()

    def history(self, user: int) -> History:
        overlay, waiting = self._state
        if updates := waiting.get(user):
            overlay = overlay.of_user(user).with_updates(_in_order([updates]))
        return overlay.history(user)

    def length(self, user: int) -> int:
        """At least that of the user's history."""
        overlay, waiting = self._state
        return overlay.length(user) + len(waiting.get(user, ()))

    def held(self, user: int, movie: int, after: float) -> Entry | None:
        overlay, waiting = self._state
        held = overlay.held(user, movie, after)
        for _, _, kind, stars, time, cleared in waiting.get(user, {}).get(movie, ()):
            if held is None or gives_way(*held[:3], kind, stars, time, cleared):
                held = None if kind == NO_EVENT else Entry(kind, stars, time)
        return held

    def changes(self) -> RatingChanges:
        with self._lock:
            return self._merge().changes

    def update(self, updates: Updates) -> None:
        with self._lock:
            self._touch(updates["user"])
            if self._waiting + len(updates) > _MOST_WAITING:
                self._state = _State(self._merge().with_updates(updates), {})
                return
            waiting, changed = self._state.waiting, {}
            for update in updates.tolist():
                user, movie = update[:2]
                if user not in changed:
                    changed[user] = dict(waiting.get(user, ()))
                changed[user][movie] = [*changed[user].pop(movie, ()), update]
            waiting.update(changed)
            self._waiting += len(updates)

    def erase(self, users: Rows, until: Times) -> None:
        with self._lock:
            self._touch(users)
            self._state = _State(self._merge().without_users(users, until), {})

    def _touch(self, users: Rows) -> None:
        self.touched[users[users < len(self.touched)]] = True

    def _merge(self) -> Overlay:
        overlay, waiting = self._state
        if waiting:
            self._state, self._waiting = _State(overlay.with_updates(_in_order(list(waiting.values()))), {}), 0
        return self._state.overlay


def _in_order(by_movie: list[dict[int, list[_Update]]]) -> Updates:
    return np.array(list(chain.from_iterable(updates for user in by_movie for updates in user.values())), UPDATE)

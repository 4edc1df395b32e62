"""The search for a movie's audience among the users as they are now, in short steps."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from reelkin.base.live_ids import UNKNOWN
from reelkin.data.events import Kind
from reelkin.data.facts import Facts
from reelkin.live.model import LiveModel
from reelkin.recommend.audience import likely_users, suitability
from reelkin.recommend.lists import Lists

USUAL_SIZE = 100
STEP = 100  # users

_MARGIN, _SPARE = 1.2, 300  # the model ranks this many times the users who are wanted, and so many more
_UNSEEN = frozenset({Kind.SAVED, Kind.STARTED, Kind.ABANDONED})


class Member(NamedTuple):
    user: str
    score: float


class AudienceSearch:
    """Call `step` until it returns false, and then `members`. An episode stands for its show."""

    def __init__(
        self, live: LiveModel, movie: int, size: int, now: float, among: Collection[str] | None = None,
        excluded: Collection[str] = (),
    ) -> None:  # fmt: skip
        self._live, self._model, self._size, self._now = live, live.model, size, now
        self._movie, self._scores = live.catalog.shows.title(movie), dict[int, float]()
        self._to_rank = round(_MARGIN * size) + _SPARE
        rows = None if among is None else np.setdiff1d(live.users.rows(among), UNKNOWN)
        savers = live.savers(np.append(np.flatnonzero(live.shows == self._movie), self._movie).astype(np.int32))
        self._savers = set(savers.tolist())
        users = likely_users(self._model, live.changes, self._movie, savers, size + len(excluded), rows)
        self._waiting = users[~np.isin(users, live.users.rows(excluded))] if excluded else users

    def step(self) -> bool:
        """Ranks the next candidates, and says whether more are needed."""
        users, self._waiting = self._waiting[:STEP], self._waiting[STEP:]
        for user in users.tolist():
            viewer = self._live.viewer_at(user, self._now)
            kinds = viewer.history.kinds[viewer.history.movies == self._movie].tolist()
            if user in self._savers and _UNSEEN.issuperset(kinds) and self._is_saved(viewer.facts()):
                self._scores[user] = math.inf
            elif not kinds and (score := suitability(Lists(self._model, self._live.catalog, viewer), self._movie)):
                self._scores[user] = score
        return len(self._waiting) > 0 and len(self._scores) < self._to_rank

    def members(self) -> list[Member]:
        """The best first. Those who saved the movie lead, at the score of the best of the rest."""
        best = max(filter(math.isfinite, self._scores.values()), default=1.0)
        users = sorted(self._scores, key=self._scores.__getitem__, reverse=True)[: self._size]
        return [Member(self._live.users[user], min(self._scores[user], best)) for user in users]

    def _is_saved(self, facts: Facts) -> bool:
        return self._movie in self._live.catalog.shows.titles(facts["movie"][facts["saved"]])

"""Why a movie is on a viewer's list. A reason is given only if it is both true and believable."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Rows
from reelkin.catalog.filters import Visible, is_visible
from reelkin.catalog.live import LiveCatalog
from reelkin.data.history import NO_HISTORY
from reelkin.models.activity.trends import TREND
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.models.votes import add_votes
from reelkin.recommend.picks import Picks
from reelkin.recommend.predict import predict
from reelkin.recommend.similar import most_related
from reelkin.recommend.tastes import Likes, Taste, value_of

Rerank = Callable[[Viewer, int], Picks]  # the same list for another history, that deep

_REASONS = 3
_TRIALS = 60  # lists made again for one request; fewer for a long history or a deep list
_TRIAL_WORK = 30_000  # movies, of the history and of the list, over all of them
_DEEPER = 30
_CLEAR_FALL = 0.03  # of the score; less than this can swap two close movies, and explains nothing
_FEW_WATCHERS = 3
_BONDS = ("series", "directors", "director")  # sharing one of these with a single like is a reason


class Reason(StrEnum):
    HISTORY = "history"
    TASTE = "taste"
    NEIGHBORS = "neighbors"
    TRENDING = "trending"
    POPULAR = "popular"
    NEW = "new"


class Explanation(NamedTuple):
    predicted_rating: float | None  # None: the model holds only watches
    neighbors: int  # how many of the viewer's neighbors watched it
    reason: Reason | None = None
    because: Sequence[tuple[int, float]] = ()  # (movie row, how far the score falls without it), largest first
    taste: tuple[str, str] | None = None  # an attribute, and its value that the viewer favors


class Explainer(NamedTuple):
    model: Model
    catalog: LiveCatalog
    viewer: Viewer
    likes: Likes  # those that may be named
    tastes: Sequence[Taste]
    visible: Visible

    def known(self, page: Picks, reason: Reason | int | None) -> list[Explanation]:
        """With one reason for all: a kind, or the row of the movie that they are like."""
        facts = self._facts(page.movies)
        if not isinstance(reason, int):
            return [one._replace(reason=reason) for one in facts]
        is_shown = self.catalog.is_shown(reason)
        return [
            one._replace(reason=Reason.HISTORY, because=[(reason, score)]) if score > 0 and is_shown else one
            for one, score in zip(facts, page.scores.tolist(), strict=True)
        ]

    def by_trials(self, picks: Picks, offset: int, rerank: Rerank) -> list[Explanation]:
        """For the movies from `offset` on. A like is named if it is plainly related to the movie, and the list, made
        again without it, has that movie lower.
        """
        trials, explanations = _Trials(self.viewer, picks, rerank), []
        for place, facts in enumerate(self._facts(picks.movies[offset:]), offset):
            movie = picks.movies.item(place)
            suspects = most_related(self.model, movie, self.likes.movies, _REASONS) if trials.has_room else []
            if because := trials.confirmed(place, suspects):
                explanations.append(facts._replace(reason=Reason.HISTORY, because=because))
            elif taste := self._taste(movie):
                explanations.append(facts._replace(reason=Reason.TASTE, taste=taste))
            else:
                explanations.append(facts._replace(reason=self._appeal(movie, facts, trials.anyone_gets(place))))
        return explanations

    def _facts(self, movies: Rows) -> list[Explanation]:
        model, viewer, watchers = self.model, self.viewer, np.zeros(self.model.movie_count + 1, np.float32)
        ratings = [None] * len(movies) if model.data.scale is None else predict(model, viewer, movies).ratings.tolist()
        if model.space.knows(viewer):
            users, watches = model.space.neighbors(viewer).users, model.audiences
            add_votes(watches.user_offsets, watches.movies, users, np.ones(len(users), np.float32), watchers)
        return list(map(Explanation, ratings, map(int, watchers.take(movies, mode="clip"))))

    def _taste(self, movie: int) -> tuple[str, str] | None:
        """A value of the movie that the viewer clearly favors, or else a bond with one of their likes."""
        if (details := self.model.details) is None:
            return None
        own, attributes = details.vector(movie)[0], details.vocabulary.attributes
        bonds = [code for code in own.tolist() if attributes[details.owners[code]].name in _BONDS]
        counts = details.profile(self.likes.movies, np.ones(len(self.likes.movies), np.float32), counted=True)
        favored = [taste.code for taste in self.tastes if taste.odds > 0 and taste.code in own]
        for code in [code for code in bonds if counts[code]] + favored:
            name = attributes[details.owners[code]].name
            if is_visible(name, self.visible) and (value := value_of(details, self.catalog, code)):
                return name, value
        return None

    def _appeal(self, row: int, facts: Explanation, anyone_gets_it: bool) -> Reason | None:
        """What a movie has to offer, short of a bond with the history."""
        activity, content = self.model.activity, self.model.content
        if row >= len(activity.popular) or activity.popular[row] < _FEW_WATCHERS:
            is_new = row >= len(self.model.data.movies) or (content is not None and row in content.new)
            return Reason.NEW if is_new else None
        if anyone_gets_it:
            return Reason.TRENDING if activity.features[row, TREND] > 0.1 else Reason.POPULAR
        return Reason.NEIGHBORS if facts.neighbors >= 2 else None


class _Trials:
    """The list as it would be without some movies of the history."""

    def __init__(self, viewer: Viewer, picks: Picks, rerank: Rerank) -> None:
        self._viewer, self._picks, self._rerank = viewer, picks, rerank
        self._depth = len(picks.movies) + _DEEPER
        self._most = min(_TRIALS, max(_TRIAL_WORK // (len(viewer.history.movies) + self._depth), _REASONS))
        self._made: dict[frozenset[int], Picks] = {}
        self._anyones: list[int] | None = None

    @property
    def has_room(self) -> bool:
        return len(self._made) < self._most

    def anyone_gets(self, place: int) -> bool:
        """Whether a newcomer's list has that movie about as high."""
        if self._anyones is None:
            self._anyones = self._rerank(Viewer(NO_HISTORY, self._viewer.now), self._depth).movies.tolist()
        return self._picks.movies[place] in self._anyones[: place + _DEEPER]

    def confirmed(self, place: int, suspects: list[int]) -> list[tuple[int, float]]:
        """Those without which the movie at `place` ranks lower: without each, and without all of them."""
        falls = [(row, fall) for row in suspects if (fall := self._fall(place, frozenset([row]))) > 0]
        falls.sort(key=lambda pair: -pair[1])
        together = len(falls) < 2 or self._fall(place, frozenset(row for row, _ in falls)) > 0
        return falls if together else falls[:1]

    def _fall(self, place: int, rows: frozenset[int]) -> float:
        """How far the movie's score falls. 0 if it holds its place, barely moves or was not tried."""
        if rows not in self._made:
            if not self.has_room:
                return 0.0
            viewer = self._viewer
            rest = viewer.history.keep(~np.isin(viewer.history.movies, list(rows)))
            self._made[rows] = self._rerank(viewer._replace(history=rest, unchanged=False), self._depth)
        movies, scores, _ = self._made[rows]
        now = int(np.append(np.flatnonzero(movies == self._picks.movies[place]), len(movies))[0])
        before = float(self._picks.scores[place])
        fall = before - (float(scores[min(now, len(scores) - 1)]) if len(scores) else 0)
        return fall if now > place and fall > _CLEAR_FALL * before else 0.0

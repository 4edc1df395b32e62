"""What every space is asked, and how it answers."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol, Self

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.data.facts import FACTS, Facts
from reelkin.data.history import History
from reelkin.models.neighbors import Neighbors


def no_facts() -> Facts:
    return np.empty(0, FACTS)


class Viewer(NamedTuple):
    """Who is asking, and when. A visitor has no `user_row`."""

    history: History
    now: float  # Unix seconds
    user_row: int | None = None  # their row in the model, which is never their neighbor
    unchanged: bool = False  # `user_row` has sent nothing since the build, so what that computed can hold
    erased: Mask | None = None  # by user row: those who are nobody's neighbor
    facts: Callable[[], Facts] = no_facts  # worked out only for the lists that need them
    passed_over: Mapping[int, float] | None = None  # by movie row: the days on which it was shown, fading with age


class Predictions(NamedTuple):
    """One entry for each movie asked about."""

    ratings: Floats
    neighbors: Rows  # how many took part
    personal: Mask  # false where the bias baseline answered


class Space(Protocol):
    """A frozen dataclass of arrays (see `reelkin.base.tags`). A history may hold rows that the build never saw."""

    def with_neighbors(self, count: int) -> Self:
        """The same fit, asking another number of neighbors."""

    def neighbors(self, viewer: Viewer) -> Neighbors:
        """The users whose votes make the viewer's list."""

    def knows(self, viewer: Viewer) -> bool:
        """Whether the history says anything to this space."""

"""What a version knows of how its input stands to the live changes. The next build inherits it."""

from dataclasses import dataclass, field

import numpy as np

from reelkin.base.arrays import Offsets
from reelkin.base.ids import IdMap
from reelkin.base.tags import stored
from reelkin.data.events import DAY


def _none() -> Offsets:
    return np.empty(0, np.int64)


@stored("handover")
@dataclass(frozen=True)
class Handover:
    """Live changes go by their positions in the store, ascending. Those that are handed over, the input governs."""

    agreed: Offsets = field(default_factory=_none)  # handed over because the input had them
    yielded: Offsets = field(default_factory=_none)  # because it lacked something, so a rollback undoes that
    spent: Offsets = field(default_factory=_none)  # handed over in every kept version, so the server deletes them
    runs_ahead: bool = False  # the input's dates have been seen to, as those in local time do
    catalogued: IdMap = field(default_factory=lambda: IdMap.of([]))  # every movie that a version has listed

    @property
    def positions(self) -> Offsets:
        return np.union1d(self.agreed, self.yielded)

    @property
    def lead(self) -> float:
        """By how many seconds a row of the input must be dated after a live change, to be surely the newer."""
        return float(DAY * self.runs_ahead)

"""Which movies are ranked by their details, and with what chance of being noticed."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, NO_ROWS, Floats, Mask, Offsets, Rows
from reelkin.base.tags import stored

_FEW_WATCHERS = 10  # from here on, the ranker alone speaks for a new movie
_NEW, _BACK_CATALOG = 1.0, 0.03


@stored("cold_movies")
class ColdMovies(NamedTuple):
    """Highest ceiling first."""

    rows: Rows
    exposures: Floats  # how likely a viewer is to come across it
    ceilings: Floats  # exposure times the length of its loadings, which bounds what any viewer gives it
    stems: Rows  # of a new release: the feature that its title shares with earlier parts, or -1

    def replaced(self, others: "ColdMovies") -> "ColdMovies":
        """With these entries for their rows. One with a ceiling of 0 leaves."""
        kept, entering = ~np.isin(self.rows, others.rows), others.ceilings > 0
        both = ColdMovies(*(np.append(old[kept], new[entering]) for old, new in zip(self, others, strict=True)))
        order = np.argsort(-both.ceilings, kind="stable")
        return ColdMovies(*(column[order] for column in both))


NO_COLD_MOVIES = ColdMovies(*NO_ENTRIES, NO_ENTRIES[1], NO_ROWS)


def exposures_of(new: Mask, watchers: Offsets) -> Floats:
    """An old movie that nobody has watched was passed over, and after its first watch the ranker knows better."""
    return np.where(new, _NEW * (watchers < _FEW_WATCHERS), _BACK_CATALOG * (watchers == 0)).astype(np.float32)

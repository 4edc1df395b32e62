"""Which movies are ranked by their details, and the viewer's side of their score."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, NO_ROWS, Floats, Kinds, Mask, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.models.config import ContentConfig
from reelkin.models.ranker.encoder import history_weights

_FEW_WATCHERS = 10  # from here on, the ranker alone speaks for a new movie
NEW, _BACK_CATALOG = 1.0, 0.03
_ROOM = 10  # new movies that can each have a viewer's full attention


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
        both = ColdMovies._make(np.append(old[kept], new[entering]) for old, new in zip(self, others, strict=True))
        order = np.argsort(-both.ceilings, kind="stable")
        return ColdMovies._make(column[order] for column in both)


NO_COLD_MOVIES = ColdMovies(*NO_ENTRIES, NO_ENTRIES[1], NO_ROWS)


def exposures_of(new: Mask, watchers: Offsets) -> Floats:
    """An old movie that nobody has watched was passed over, and after its first watch the ranker knows better."""
    return np.where(new, NEW * (watchers < _FEW_WATCHERS), _BACK_CATALOG * (watchers == 0)).astype(np.float32)


def attention(exposures: Floats) -> float:
    """What each new movie keeps when there are many. Among hundreds, some would seem to fit anyone by chance."""
    return float(np.sqrt(_ROOM / max(int(np.count_nonzero(exposures == NEW)), _ROOM)))


@kernel
def viewer_vector(
    config: ContentConfig, projection: Floats, seen: Rows, stars: Floats, kinds: Kinds, lowest: float, highest: float
) -> Floats:
    """The weighted sum of a history's rows, at unit length."""
    vector, squares = np.zeros(projection.shape[1], np.float32), np.float32(1e-30)
    for at, weight in enumerate(history_weights(config, lowest, highest, stars, kinds, len(seen))):
        for dimension in range(len(vector) if seen[at] < len(projection) else 0):
            vector[dimension] += weight * projection[np.uint32(seen[at]), dimension]
    for dimension in range(len(vector)):
        squares += vector[dimension] ** 2
    for dimension in range(len(vector)):
        vector[dimension] /= np.sqrt(squares)
    return vector

"""What a list is asked with, and what it gives."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.errors import FieldError
from reelkin.catalog.filters import NO_FILTERS, Condition, Filters, Visible
from reelkin.catalog.live import LiveCatalog
from reelkin.recommend.explain import Explanation
from reelkin.recommend.picks import Picks
from reelkin.recommend.rules.caps import SERIES

MAX_DEPTH = 1_000  # the longest list that can be asked for


class Boost(NamedTuple):
    where: Sequence[Condition]
    factor: float


class ListOptions(NamedTuple):
    n: int = 10
    offset: int = 0
    filters: Filters = NO_FILTERS  # already checked against the catalog
    diversity: float = 0
    min_rating: float | None = None  # the lowest predicted rating to list
    novelty: float = 0
    explain: bool = False
    visible: Visible = None  # the attributes that a reason may name
    within: Mask | None = None  # by movie row: a further filter
    include_seen: bool = False  # also what is in the history, unless it was dismissed
    pin: Sequence[str] = ()
    boosts: Sequence[Boost] = ()
    max_per: Mapping[str, int] | None = None  # by attribute: the most movies in any ten places that share a value
    rotation: float = 0
    seed: str = ""  # of the rotation: see `seed_of`

    def check_rules(self, catalog: LiveCatalog, visible: Visible = None) -> None:
        """Refuses an attribute that a boost or a cap names, if the catalog lacks it or it is not `visible`."""
        capped = [name for name in self.max_per or () if name != SERIES]
        for option, where, names in [("max_per", (), capped), *(("boost", boost.where, ()) for boost in self.boosts)]:
            try:
                catalog.check(where, names, visible)
            except FieldError as error:
                raise FieldError(option, error.message) from None


class Result(NamedTuple):
    """The page that was asked for. A list is the start of any longer one with the same options, so pages join up."""

    movies: Rows
    scores: Floats
    sources: Sequence[str]  # the name of the source or the rule that put each movie here
    personal: bool = False  # whether a history shaped it
    explanations: list[Explanation] | None = None
    progress: Sequence[float] | None = None  # from which to play each, in a list that can hold episodes

    @classmethod
    def of(
        cls, picks: Picks, offset: int, personal: bool = False, explanations: list[Explanation] | None = None
    ) -> Self:
        movies, scores, sources = picks.take(slice(offset, None)) if offset else picks
        return cls(movies, scores, sources.tolist(), personal, explanations)

"""Every rule, in turn. Lists of all kinds come through here."""

from typing import NamedTuple

import numpy as np

from reelkin.catalog.filters import Filters, Scope
from reelkin.catalog.live import LiveCatalog
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend.options import ListOptions
from reelkin.recommend.picks import Order
from reelkin.recommend.predict import Rater
from reelkin.recommend.rules import factors
from reelkin.recommend.rules.caps import capped
from reelkin.recommend.rules.diversity import diversified
from reelkin.recommend.rules.pins import known_rows, pinned
from reelkin.recommend.rules.ratings import Test, passing, rated_at_least
from reelkin.recommend.rules.rotation import by_rotation
from reelkin.recommend.rules.series import in_series_order

# Movies among which the factors choose. A rotation above 1 is that of a home page's loose rows.
WIDE, LOOSE, _NARROW = 200, 64, 25


class Rules(NamedTuple):
    model: Model
    catalog: LiveCatalog
    viewer: Viewer
    rater: Rater
    options: ListOptions

    def test(self) -> Test | None:
        lowest = self.options.min_rating
        return None if lowest is None else rated_at_least(lowest, self.rater)

    def apply(self, order: Order, *, in_order: bool = False, test: Test | None = None) -> Order:
        return self.finished(self.leaned(order), in_order=in_order, test=test)

    def apply_by_rank(self, order: Order) -> Order:
        """For an order whose scores, such as dates, can't be multiplied."""
        options = self.options
        if options.novelty or options.rotation or options.boosts or self.viewer.passed_over:
            order = factors.by_rank(order)
        return self.finished(self.leaned(order), by_rank=True)

    def leaned(self, order: Order, usual_novelty: float = 0) -> Order:
        """By novelty and rotation. A personal list's shares of tastes come after this, and before the rest."""
        model, catalog, _, _, options = self
        chosen = list[factors.Factors]()
        if novelty := options.novelty or usual_novelty:
            chosen.append(factors.by_novelty(model.activity, novelty))
        if options.rotation:
            chosen.append(by_rotation(catalog, model.data.movies, options.rotation, options.seed))
        if not chosen:
            return order
        return factors.multiplied(
            order, chosen, WIDE if options.novelty else LOOSE if options.rotation > 1 else _NARROW
        )

    def finished(
        self, order: Order, *, in_order: bool = False, test: Test | None = None, by_rank: bool = False
    ) -> Order:
        """`in_order` keeps each series in its order, and `test` takes the place of that of `min_rating`."""
        model, catalog, viewer, _, options = self
        test = test or self.test()
        if options.boosts:
            order = self._boosted(order, by_rank)
        if options.diversity:
            order = diversified(order, model, options.diversity)
        if test is not None:
            order = passing(order, test)
        if in_order:
            order = in_series_order(order, catalog, test)
        if passed_over := viewer.passed_over:  # after the series, which would bring the movie back
            sinking = [factors.by_passing_over(passed_over)]
            order = factors.multiplied(order, sinking, min(_NARROW + len(passed_over), WIDE))
        if options.pin:
            order = pinned(order, known_rows(catalog, options.pin), test)
        return capped(order, catalog, model.details, options.max_per) if options.max_per else order

    def _boosted(self, order: Order, by_rank: bool) -> Order:
        catalog, chosen, favored = self.catalog, list[factors.Factors](), None
        for where, factor in self.options.boosts:
            boosted = catalog.allowed(Filters(where=where, scope=Scope.ANY))
            boosted = np.ones(len(catalog), np.bool_) if boosted is None else boosted
            chosen.append(factors.by_boost(boosted, factor))
            raised = boosted if factor > 1 else ~boosted
            favored = raised if favored is None else favored | raised[: len(favored)]
        return factors.multiplied(order, chosen, WIDE, None if by_rank else favored)

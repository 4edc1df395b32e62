"""Every rule, in turn. Lists of all kinds come through here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reelkin.catalog.filters import Filters, Scope
from reelkin.catalog.live import LiveCatalog
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend.options import ListOptions
from reelkin.recommend.picks import Order
from reelkin.recommend.rules import factors
from reelkin.recommend.rules.caps import capped
from reelkin.recommend.rules.diversity import diversified
from reelkin.recommend.rules.pins import known_rows, pinned
from reelkin.recommend.rules.ratings import Test, passing, rated_at_least
from reelkin.recommend.rules.rotation import by_rotation
from reelkin.recommend.rules.series import in_series_order

WIDE, _NARROW = 200, 25  # movies among which the factors choose

_THEMED_NOVELTY = 1.0


class Rules(NamedTuple):
    model: Model
    catalog: LiveCatalog
    viewer: Viewer
    options: ListOptions

    def test(self) -> Test | None:
        lowest = self.options.min_rating
        return None if lowest is None else rated_at_least(lowest, self.model, self.viewer)

    def apply(
        self, order: Order, *, test: Test | None = None, in_order: bool = False, by_rank: bool = False,
        themed: bool = False, own_rules: Callable[[Order], Order] | None = None,
    ) -> Order:  # fmt: skip
        """
        test: in place of that of `min_rating`
        in_order: keeps each series in its order
        by_rank: the order's scores, such as dates, can't be multiplied
        themed: leans toward what fewer people know
        own_rules: those of a viewer's own list
        """
        model, catalog, viewer, options = self
        test = test or self.test()
        is_multiplied = options.novelty or options.rotation or themed
        if by_rank and (is_multiplied or viewer.passed_over or options.boosts):
            order = factors.by_rank(order)
        if is_multiplied:
            order = self._multiplied(order, themed)
        if own_rules is not None:
            order = own_rules(order)
        if options.boosts:  # after the shares of tastes, which would undo them
            order = self._boosted(order, by_rank)
        if options.diversity:
            order = diversified(order, model, options.diversity)
        if test is not None:
            order = passing(order, test)
        if in_order:
            order = in_series_order(order, catalog, test)
        if passed_over := viewer.passed_over:  # after the shares and the series, which would bring the movie back
            sinking = [factors.by_passing_over(passed_over)]
            order = factors.multiplied(order, sinking, min(_NARROW + len(passed_over), WIDE))
        if options.pin:
            order = pinned(order, known_rows(catalog, options.pin), test)
        return capped(order, catalog, model.details, options.max_per) if options.max_per else order

    def _multiplied(self, order: Order, themed: bool) -> Order:
        model, catalog, _, options = self
        chosen = list[factors.Factors]()
        if novelty := options.novelty or _THEMED_NOVELTY * themed:
            chosen.append(factors.by_novelty(model.activity, novelty))
        if options.rotation:
            chosen.append(by_rotation(catalog, model.data.movies, options.rotation, options.seed))
        block = _NARROW * (2 if options.rotation > 1 else 1)  # above 1 in a home page's loose rows
        return factors.multiplied(order, chosen, WIDE if options.novelty else block)

    def _boosted(self, order: Order, by_rank: bool) -> Order:
        catalog, chosen, favored = self.catalog, list[factors.Factors](), None
        for where, factor in self.options.boosts:
            boosted = catalog.allowed(Filters(where=where, scope=Scope.ANY))
            boosted = np.ones(len(catalog), np.bool_) if boosted is None else boosted
            chosen.append(factors.by_boost(boosted, factor))
            raised = boosted if factor > 1 else ~boosted
            favored = raised if favored is None else favored | raised[: len(favored)]
        return factors.multiplied(order, chosen, WIDE, None if by_rank else favored)

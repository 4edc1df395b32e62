"""Where a viewer and options become a list. Routes, rows, export and evaluation all get theirs here."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from reelkin.base.arrays import Mask, Rows
from reelkin.catalog.filters import Filters, Scope
from reelkin.catalog.live import LiveCatalog
from reelkin.data.facts import Facts
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend.charts import Chart, chart_order
from reelkin.recommend.explain import Explainer, Explanation, Reason
from reelkin.recommend.options import ListOptions, Result
from reelkin.recommend.picks import Order, Picks, by_scores, without
from reelkin.recommend.ranking import Ranking
from reelkin.recommend.rules import factors
from reelkin.recommend.rules.caps import capped
from reelkin.recommend.rules.diversity import diversified
from reelkin.recommend.rules.pins import known_rows, pinned
from reelkin.recommend.rules.ratings import Test, passing, passing_first, rated_at_least
from reelkin.recommend.rules.rotation import by_rotation
from reelkin.recommend.rules.series import in_series_order
from reelkin.recommend.rules.shares import shares_of, with_shares
from reelkin.recommend.similar import has_likeness, similarities
from reelkin.recommend.tastes import Likes, Taste, likes_of, tastes_of

WIDE, _NARROW = 200, 25  # movies among which the factors choose
_LOWEST_ODDS = -5.0  # of a taste that is worth a row
_THEMED_NOVELTY = 1.0


def recommend(model: Model, catalog: LiveCatalog, viewer: Viewer, options: ListOptions) -> Result:
    """What the viewer is most likely to watch and like."""
    return Lists(model, catalog, viewer).personal(options)


@lru_cache(maxsize=1)
def _everything(size: int) -> Mask:
    return np.ones(size, np.bool_)


class Lists:
    """One viewer's lists at one moment. They share what is worked out for the viewer."""

    def __init__(self, model: Model, catalog: LiveCatalog, viewer: Viewer) -> None:
        self._seen = viewer.history.movies
        if (history := viewer.history.without_starts()) is not viewer.history:
            viewer = viewer._replace(history=history)
        self.model, self.catalog, self.viewer = model, catalog, viewer
        self.is_personal = model.knows(viewer)
        self._order: Order | None = None
        self._facts: Facts | None = None
        self._likes: Likes | None = None
        self._tastes: list[Taste] | None = None

    @property
    def order(self) -> Order:
        """The viewer's own, before any rule. Someone whose taste is not known gets what is trending and liked."""
        if self._order is None:
            model, space = self.model, self.model.space
            if not self.is_personal:
                self._order = chart_order(model, self.catalog, Chart.TRENDING)
            elif isinstance(space, ClassicSpace):
                self._order = by_scores(space.scores(self.viewer), "neighbors")
            else:
                self._order = Ranking(model, space, self.viewer).top
        return self._order

    def order_for(self, options: ListOptions) -> Order:
        """What the build prepared for a stored user has none of their history, so it can't serve `include_seen`."""
        if options.include_seen and self.viewer.unchanged:
            return Lists(self.model, self.catalog, self.viewer._replace(unchanged=False)).order
        return self.order

    @property
    def facts(self) -> Facts:
        if self._facts is None:
            self._facts = self.viewer.facts()
        return self._facts

    @property
    def likes(self) -> Likes:
        if self._likes is None:
            self._likes = likes_of(self.viewer.history, self.model.activity.counting.opinion_scale)
        return self._likes

    @property
    def tastes(self) -> list[Taste]:
        if self._tastes is None:
            self._tastes = tastes_of(self.model.details, self.likes, _LOWEST_ODDS) if self.model.details else []
        return self._tastes

    def personal(self, options: ListOptions) -> Result:
        allowed = self.allowed(options)
        picks = self._personal(options, allowed, balanced=True)

        def rerank(viewer: Viewer, count: int) -> Picks:
            other = Lists(self.model, self.catalog, viewer)
            found = other._personal(options._replace(n=count, offset=0), allowed, balanced=True)
            return found._replace(scores=found.scores * other.is_personal)  # a newcomer's are on another scale

        reasons = self.explainer(options).personal(picks, options.offset, rerank) if options.explain else None
        return self.result(picks, options, reasons)

    def among(self, options: ListOptions, taste: tuple[str, str] | None = None, *, themed: bool = False) -> Result:
        """Personal picks `within` some movies, in which the viewer's tastes get no shares. A `taste` is their reason.

        The top picks have the hits, so a `themed` row leans toward what fewer people know.
        """
        picks = self._personal(options, self.allowed(options), balanced=False, themed=themed)
        if not options.explain:
            return self.result(picks, options)
        explainer, page = self.explainer(options), picks.take(slice(options.offset, None))
        reasons = explainer.known(page, Reason.TASTE, taste) if taste else explainer.personal(page, 0, None)
        return self.result(picks, options, reasons)

    def similar(self, movie: int, options: ListOptions, *, in_order: bool = False) -> Result:
        """The movies most like `movie`. It is `personal` if anything is known of that movie."""
        known, order = has_likeness(self.model, movie), by_scores(similarities(self.model, movie), "similar")
        order, own = self.with_rules(order, options, self.test(options), in_order=in_order), np.array([movie], np.int32)
        picks = order(options.offset + options.n, without(own, self.allowed(options)))
        reason = movie if options.explain and self.may_name(own, options.filters).item() else None
        return self.known_result(picks, options, reason if known else Reason.TRENDING)._replace(personal=known)

    def chart(self, name: Chart, options: ListOptions) -> Result:
        """Without the movies that the chart knows nothing of: unwatched ones are not trending, nor undated ones new."""
        whole = chart_order(self.model, self.catalog, name)

        def known(count: int, allowed: Mask) -> Picks:
            picks = whole(count, allowed)
            return picks.take(picks.scores > 0)

        reason = {Chart.TRENDING: Reason.TRENDING, Chart.NEW: Reason.NEW}.get(name, Reason.POPULAR)
        return self.sorted(known, options, reason)

    def sorted(self, order: Order, options: ListOptions, reason: Reason | None = None) -> Result:
        """From an order whose scores, such as dates, are no chances."""
        order = self.with_rules(order, options, self.test(options), by_rank=True)
        return self.known_result(order(options.offset + options.n, self.allowed(options)), options, reason)

    def allowed(self, options: ListOptions) -> Mask:
        """By movie row: what passes the filters and is not barred. A new mask."""
        passed = self.catalog.allowed(options.filters)
        allowed = _everything(len(self.catalog)) if passed is None else passed
        if options.within is not None:
            allowed = allowed[: len(options.within)] & options.within  # the catalog may have grown
        return without(self.barred(options), allowed)

    def barred(self, options: ListOptions) -> Rows:
        return self.facts["movie"][self.facts["dismissed"]] if options.include_seen else self._seen

    def nameable(self, filters: Filters) -> tuple[Likes, list[Taste]]:
        """The likes that meet the filters' conditions, and the tastes that they show. No others may be named."""
        likes, passed = self.likes, self.catalog.allowed(Filters(where=filters.conditions() or ()))
        if passed is None or (kept := passed.take(likes.movies)).all():
            return likes, self.tastes
        likes = likes._replace(movies=likes.movies[kept], rated=likes.rated[kept])
        return likes, tastes_of(self.model.details, likes, _LOWEST_ODDS)

    def may_name(self, movies: Rows, filters: Filters) -> Mask:
        """Which of these a title or a reason may name."""
        return self.catalog.disclosed(movies, filters.conditions())

    def test(self, options: ListOptions) -> Test | None:
        return None if options.min_rating is None else rated_at_least(options.min_rating, self.model, self.viewer)

    def with_rules(
        self, order: Order, options: ListOptions, test: Test | None, *, in_order: bool = False, by_rank: bool = False,
        themed: bool = False, personal: Callable[[Order], Order] | None = None,
    ) -> Order:  # fmt: skip
        """Every rule, in turn. `in_order` keeps each series so, and `personal` adds those of a viewer's own list."""
        if options.novelty or options.boosts or options.rotation or themed or self.viewer.passed_over:
            order = self._multiplied(order, options, by_rank, themed)
        if options.diversity:
            order = diversified(order, self.model, options.diversity)
        if test is not None:
            order = passing(order, test)
        if personal is not None:
            order = personal(order)
        if in_order:
            order = in_series_order(order, self.catalog, test)
        if options.pin:
            order = pinned(order, known_rows(self.catalog, options.pin), test)
        return capped(order, self.catalog, self.model.details, options.max_per) if options.max_per else order

    def explainer(self, options: ListOptions) -> Explainer:
        return Explainer(self.model, self.catalog, self.viewer, *self.nameable(options.filters), options.visible)

    def result(self, picks: Picks, options: ListOptions, explanations: list[Explanation] | None = None) -> Result:
        return Result.of(picks, options.offset, self.is_personal, explanations)

    def known_result(self, picks: Picks, options: ListOptions, reason: Reason | int | None) -> Result:
        """For a list whose reason is known: a chart's, or the row of the movie that all of it is like."""
        page = picks.take(slice(options.offset, None))
        return self.result(picks, options, self.explainer(options).known(page, reason) if options.explain else None)

    def _multiplied(self, order: Order, options: ListOptions, by_rank: bool, themed: bool) -> Order:
        model, passed_over, chosen = self.model, self.viewer.passed_over or {}, list[factors.Factors]()
        if novelty := options.novelty or _THEMED_NOVELTY * themed:
            chosen.append(factors.by_novelty(model.activity, novelty))
        if options.rotation:
            chosen.append(by_rotation(self.catalog, model.data.movies, options.rotation, options.seed))
        if passed_over:
            chosen.append(factors.by_passing_over(passed_over))
        favored = None
        for where, factor in options.boosts:
            boosted = self.catalog.allowed(Filters(where=where, scope=Scope.ANY))
            boosted = _everything(len(self.catalog)) if boosted is None else boosted
            chosen.append(factors.by_boost(boosted, factor))
            raised = boosted if factor > 1 else ~boosted
            favored = raised if favored is None else favored | raised[: len(favored)]
        block = WIDE if options.novelty or options.boosts else min(_NARROW + len(passed_over), WIDE)
        if by_rank:
            return factors.multiplied(factors.by_rank(order), chosen, block)
        return factors.multiplied(order, chosen, block, favored)

    def _personal(self, options: ListOptions, allowed: Mask, balanced: bool, themed: bool = False) -> Picks:
        model, order = self.model, self.order_for(options)

        def own_rules(order: Order) -> Order:
            if (scale := model.data.scale) and self._has_only_dislikes():
                order = passing_first(order, rated_at_least((scale.lowest + scale.highest) / 2, model, self.viewer))
            if balanced and model.details and self.tastes:
                shares = shares_of(
                    model.details, self.tastes, self.likes.movies, len(self.viewer.history.movies), allowed
                )
                order = with_shares(order, shares)
            return order

        # A classic list is its formula's alone.
        own = own_rules if self.is_personal and not isinstance(model.space, ClassicSpace) else None
        order = self.with_rules(
            order, options, self.test(options), in_order=self.is_personal, themed=themed, personal=own
        )
        return order(options.offset + options.n, allowed)

    def _has_only_dislikes(self) -> bool:
        history, scale = self.viewer.history, self.model.activity.counting.opinion_scale
        if history.stars.item(-1) >= (scale.lowest + scale.highest) / 2:  # spares most viewers the rest
            return False
        return len(self.likes.dislikes) > 0 and not len(self.likes.movies)

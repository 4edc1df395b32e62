"""Where a viewer and options become a list. Routes, rows, export and evaluation all get theirs here."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows, resized
from reelkin.catalog.filters import Filters
from reelkin.catalog.live import LiveCatalog
from reelkin.data.facts import Facts
from reelkin.data.scale import opinions
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.liking import liked
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend.charts import Chart, chart_order
from reelkin.recommend.explain import Explainer, Explanation, Reason
from reelkin.recommend.options import ListOptions, Result
from reelkin.recommend.picks import Order, Picks, by_picks, followed_by, without
from reelkin.recommend.predict import Rater
from reelkin.recommend.ranking import ClassicRanking, Ranking
from reelkin.recommend.rules.applying import LOOSE, Rules
from reelkin.recommend.rules.ratings import passing_first, rated_at_least
from reelkin.recommend.rules.series import waiting_last
from reelkin.recommend.rules.shares import Share, has_shares, shares_of, with_shares
from reelkin.recommend.similar import has_likeness, similar_order
from reelkin.recommend.tastes import Likes, Taste, likes_of, tastes_of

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
        self._whole = viewer.history
        if (history := viewer.history.without_starts()) is not viewer.history:
            viewer = viewer._replace(history=history)
        self.model, self.catalog, self.viewer = model, catalog, viewer
        self.is_personal, self.rater = model.knows(viewer), Rater(model, viewer)
        self._is_learned = self.is_personal and not isinstance(model.space, ClassicSpace)  # whose formula stands alone
        self._ranking: Ranking | ClassicRanking | None = None
        self._allowed: tuple[tuple[Filters, bool], Mask] | None = None  # the last that was asked for
        self._facts: Facts | None = None
        self._likes: Likes | None = None
        self._tastes: list[Taste] | None = None

    @property
    def order(self) -> Order:
        """The viewer's own, before any rule. Someone whose taste is not known gets what is trending and liked."""
        return self._ranked.top if self.is_personal else chart_order(self.model, self.catalog, Chart.TRENDING)

    @property
    def _ranked(self) -> Ranking | ClassicRanking:
        if self._ranking is None:
            if isinstance(space := self.model.space, ClassicSpace):
                self._ranking = ClassicRanking(space.scores(self.viewer))
            else:
                self._ranking = Ranking(self.model, space, self.viewer)
        return self._ranking

    def scores(self, movies: Rows) -> Floats:
        """Of any of the model's movies, on the scale of the order of a viewer whose taste is known."""
        return self._ranked.scores(movies)

    def order_for(self, options: ListOptions) -> Order:
        """What the build prepared for a stored user has none of their history, so it can't serve `include_seen`."""
        if options.include_seen and self.viewer.unchanged:
            return Lists(self.model, self.catalog, self.viewer._replace(unchanged=False)).order
        return self.order

    def shortlist(self, themes: Sequence[Mask]) -> Order:
        """The head of the viewer's order within each of several themes, from one scoring."""
        if themes and self.is_personal and isinstance(ranking := self._ranked, Ranking):
            return by_picks(ranking.shortlist(themes, LOOSE))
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
        picks = self._personal(options, allowed)

        def rerank(viewer: Viewer, count: int) -> Picks:
            other = Lists(self.model, self.catalog, viewer)
            found = other._personal(options._replace(n=count, offset=0), allowed)
            return found._replace(scores=found.scores * other.is_personal)  # a newcomer's are on another scale

        reasons = self.explainer(options).personal(picks, options.offset, rerank) if options.explain else None
        return self.result(picks, options, reasons)

    def among(
        self, options: ListOptions, shortlist: Order | None = None, taste: tuple[str, str] | None = None
    ) -> Result:
        """Personal picks `within` some movies, in which the viewer's tastes get no shares. A `taste` is their reason.

        A theme's row starts from a `shortlist`. The top picks have the hits, so it leans toward what fewer people know.
        """
        rules, novelty = self.rules(options), _THEMED_NOVELTY if shortlist else 0
        order = rules.leaned(self.order_for(options), novelty)
        if shortlist and not options.novelty:  # which chooses among more movies than a shortlist holds
            order = followed_by(rules.leaned(shortlist, novelty), order)
        picks = self._finished(order, rules, self.allowed(options), shares=())
        if not options.explain:
            return self.result(picks, options)
        explainer, page = self.explainer(options), picks.take(slice(options.offset, None))
        reasons = explainer.known(page, Reason.TASTE, taste) if taste else explainer.personal(page, 0, None)
        return self.result(picks, options, reasons)

    def similar(self, movie: int, options: ListOptions, *, in_order: bool = False) -> Result:
        """The movies most like `movie`. It is `personal` if anything is known of that movie."""
        known, order = has_likeness(self.model, movie), similar_order(self.model, movie)
        order, own = self.rules(options).apply(order, in_order=in_order), np.array([movie], np.int32)
        picks = order(options.offset + options.n, without(own, self.allowed(options)))
        reason = movie if options.explain and self.may_name(own, options.filters).item() else None
        return self.known_result(picks, options, reason if known else Reason.TRENDING)._replace(personal=known)

    def chart(self, name: Chart, options: ListOptions) -> Result:
        """Without the movies that the chart knows nothing of: unwatched ones are not trending, nor undated ones new."""
        whole = chart_order(self.model, self.catalog, name)

        def known(count: int, allowed: Mask) -> Picks:
            picks = whole(count, allowed)
            return picks if len(picks.scores) and picks.scores[-1] > 0 else picks.take(picks.scores > 0)

        reason = {Chart.TRENDING: Reason.TRENDING, Chart.NEW: Reason.NEW}.get(name, Reason.POPULAR)
        return self.sorted(known, options, reason)

    def sorted(self, order: Order, options: ListOptions, reason: Reason | None = None) -> Result:
        """From an order whose scores, such as dates, are no chances."""
        order = self.rules(options).apply_by_rank(order)
        return self.known_result(order(options.offset + options.n, self.allowed(options)), options, reason)

    def allowed(self, options: ListOptions) -> Mask:
        """By movie row: what passes the filters and is not barred. It is not to be written to."""
        asked = options.filters, options.include_seen
        if self._allowed is None or self._allowed[0] != asked:
            self._allowed = asked, without(self.barred(options), self.passing(options.filters))
        allowed, within = self._allowed[1], options.within
        return allowed if within is None else resized(allowed, len(within)) & within  # the catalog may have grown

    def passing(self, filters: Filters) -> Mask:
        """By movie row. It is not to be written to."""
        passed = self.catalog.allowed(filters)
        return _everything(len(self.catalog)) if passed is None else passed

    def barred(self, options: ListOptions) -> Rows:
        return self.facts["movie"][self.facts["dismissed"]] if options.include_seen else self._whole.movies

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

    def rules(self, options: ListOptions) -> Rules:
        return Rules(self.model, self.catalog, self.viewer, self.rater, options)

    def explainer(self, options: ListOptions) -> Explainer:
        likes, tastes = self.nameable(options.filters)
        return Explainer(self.model, self.catalog, self.viewer, self.rater, likes, tastes, options.visible)

    def result(self, picks: Picks, options: ListOptions, explanations: list[Explanation] | None = None) -> Result:
        return Result.of(picks, options.offset, self.is_personal, explanations)

    def known_result(self, picks: Picks, options: ListOptions, reason: Reason | int | None) -> Result:
        """For a list whose reason is known: a chart's, or the row of the movie that all of it is like."""
        if not options.explain:
            return self.result(picks, options)
        page = picks.take(slice(options.offset, None))
        return self.result(picks, options, self.explainer(options).known(page, reason))

    def _personal(self, options: ListOptions, allowed: Mask) -> Picks:
        details, rules, shares = self.model.details, self.rules(options), list[Share]()
        length = len(self.viewer.history.movies)
        if self._is_learned and details is not None and has_shares(length) and self.tastes:
            shares = shares_of(details, self.tastes, self.likes.movies, length, allowed)
        return self._finished(rules.leaned(self.order_for(options)), rules, allowed, shares)

    def _finished(self, order: Order, rules: Rules, allowed: Mask, shares: Sequence[Share]) -> Picks:
        """With the rules of a viewer's own lists, and then those of all lists."""
        options = rules.options
        if self._is_learned:
            if (scale := self.model.data.scale) and self._has_only_dislikes():
                test = rated_at_least((scale.lowest + scale.highest) / 2, self.rater)
                order = passing_first(order, test)
            order = with_shares(order, shares) if shares else order
            order = order if options.include_seen else waiting_last(order, self.catalog, self._whole)
        return rules.finished(order, in_order=self.is_personal)(options.offset + options.n, allowed)

    def _has_only_dislikes(self) -> bool:
        history, scale = self.viewer.history, self.model.activity.counting.opinion_scale
        if history.stars.item(-1) >= (scale.lowest + scale.highest) / 2:  # spares most viewers the rest
            return False
        likes = liked(opinions(history.stars, history.kinds, *scale), history.kinds)
        return not np.count_nonzero(likes) and len(self.likes.dislikes) > 0

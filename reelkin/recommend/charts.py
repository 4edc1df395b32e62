"""The orders that are the same for everyone."""

from enum import StrEnum

import numpy as np

from reelkin.base.arrays import Floats, Times
from reelkin.catalog.filters import Visible
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import RELEASE_DATE
from reelkin.catalog.ordering import check_sort, sorted_by
from reelkin.catalog.releases import as_years
from reelkin.models.model import Model
from reelkin.recommend.picks import Order, Picks, by_scores

# What is added to a movie's year: up to the first for one that the build saw watched, and then the other two.
_LAST_WATCHED, _UNWATCHED, _LAST_ADDED = 0.7, 0.8, 0.99


class Chart(StrEnum):
    TRENDING = "trending"
    POPULAR = "popular"
    TOP_RATED = "top_rated"
    NEW = "new"


def chart_order(model: Model, catalog: LiveCatalog, name: Chart) -> Order:
    """A movie that the chart knows nothing of scores 0."""
    activity = model.activity
    is_new = name == Chart.NEW
    scores = catalog.derived(_newness, given=(activity.built.first_times,)) if is_new else getattr(activity, name)
    return by_scores(scores, name.value)


def sort_order(model: Model, catalog: LiveCatalog, sort: str, visible: Visible = None) -> Order:
    """By a chart, or else by an attribute, which is refused unless it is `visible`."""
    if sort in list(Chart):
        return chart_order(model, catalog, Chart(sort))
    check_sort(catalog, sort, visible)
    return lambda count, allowed: Picks.of(*sorted_by(catalog, sort, count, allowed, model.activity.popular), "sort")


def _newness(catalog: LiveCatalog, first_times: Times) -> Floats:
    """The release date, in years. With only a year, a fraction puts the movies of that year in order of arrival.

    Those that were watched go by their first rating. Then come those that nobody has watched, then those added live.
    """
    years, dated = np.nan_to_num(catalog.years), first_times[np.isfinite(first_times)]
    span = (dated.min(), dated.max() + 1) if len(dated) else (0, 1)
    built = np.where(first_times == np.inf, _UNWATCHED, np.interp(first_times, span, (0, _LAST_WATCHED)))
    added = np.linspace(_UNWATCHED, _LAST_ADDED, len(years) - len(built) + 1)[1:]
    dates = as_years(catalog.numbers(RELEASE_DATE)[: len(years)])
    return np.where(np.isnan(dates), years + np.append(built, added), dates).astype(np.float32)

import numpy as np
import pytest

from reelkin.catalog.columns import Catalog
from reelkin.catalog.filters import Filters, parse_where
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import Movie
from reelkin.catalog.shows import shows_of

ENTRIES = {
    "show": {"regions": ("DE", "US"), "certification": "PG"},
    "SHOW": {},
    "tenth": {"parent": "show", "season": "1", "episode": "10"},
    "second": {"parent": "show", "season": "S01", "episode": "S01E02", "certification": "R"},
    "later": {"parent": "season-2", "season": "2", "episode": "1", "regions": ("FR",)},
    "season-2": {"parent": "show", "season": "2"},
    "special": {"parent": "show", "season": "Specials", "episode": "1"},
    "pilot": {"parent": "SHOW", "episode": "0"},
    "orphan": {"parent": "gone", "season": "1", "episode": "1"},
    "film": {"parent": "0", "season": "0", "episode": "0"},
    "own-parent": {"parent": "own-parent"},
}


@pytest.fixture(params=["built", "added in order", "added shows last"])
def catalog(request):
    if request.param == "built":
        built = Catalog.of(Movie(movie, attributes=attributes) for movie, attributes in ENTRIES.items())
        np.testing.assert_equal(shows_of(built), LiveCatalog(built).shows)
        return LiveCatalog(built)
    catalog = LiveCatalog(Catalog.of([]))
    for movie in reversed(ENTRIES) if "last" in request.param else ENTRIES:
        catalog.apply({movie: {"attributes": ENTRIES[movie]}})
        catalog.allowed()
    return catalog


def ids(catalog, rows):
    return [catalog.id(row) for row in rows]


def test_episodes_run_in_order_without_specials_and_are_in_no_list(catalog):
    running = {show: ids(catalog, catalog.shows.episodes(catalog.row(show))) for show in ("show", "SHOW", "film")}
    assert running == {"show": ["second", "tenth", "later"], "SHOW": ["pilot"], "film": []}
    titles = catalog.shows.titles(catalog.rows(["later", "special", "orphan", "film"]))
    assert ids(catalog, titles) == ["show", "show", "orphan", "film"]
    assert set(ids(catalog, np.flatnonzero(catalog.allowed()))) == {"show", "SHOW", "film", "own-parent"}


@pytest.mark.parametrize(
    ("filters", "playable"),
    [
        (Filters(where=parse_where({"regions": "DE"})), ["tenth", "second"]),
        (Filters(where=parse_where({"regions": "FR"})), []),
        (Filters(where=parse_where({"certification": {"not": ["R"]}})), ["tenth", "later"]),
        (Filters(only=["show"], exclude=["tenth"]), ["second", "later"]),
        (Filters(exclude=["show"]), ["pilot"]),
    ],
)
def test_an_episode_passes_with_its_show_and_on_any_value_of_its_own(catalog, filters, playable):
    rows = catalog.rows(["tenth", "second", "later", "pilot"])
    assert ids(catalog, rows[catalog.playable(rows, filters)]) == playable
    catalog.apply({"show": {"hidden": True}})
    assert ids(catalog, rows[catalog.disclosed(rows, [])]) == ["pilot"]

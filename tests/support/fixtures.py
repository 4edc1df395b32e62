"""Fixtures for any test: databases, and small built sites."""

import gc
from unittest import mock

import pytest

from app.serving.warmup import warm_up
from tests.support.cinema import open_cinema
from tests.support.postgresql import running_postgresql
from tests.support.site import Site


@pytest.fixture(scope="module", autouse=True)
def _short_collections():
    """A server collects garbage after each change of model, and would walk all that earlier tests have loaded."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _quick_reloads():
    with mock.patch("app.serving.loading._POLL_SECONDS", 0.05):
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_warm_up_each():
    """Hundreds of servers start on copies of a few models, and warming up again is most of what a start costs."""
    warm = set()

    def warm_up_once(live):
        if (state := (live.manifest.version, live.position, len(live.catalog))) not in warm:
            warm_up(live)
            warm.add(state)

    with mock.patch("app.factory.warm_up", warm_up_once):
        yield


@pytest.fixture(scope="session")
def postgresql():
    with running_postgresql() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Empty, for the default SQLite file, and then an empty PostgreSQL database."""
    return "" if request.param == "sqlite" else request.getfixturevalue("postgresql").new_database()


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A site with one model. Tests that write take a copy."""
    site = Site(tmp_path_factory.mktemp("built"))
    site.build()
    return site


@pytest.fixture(scope="session")
def cinema(tmp_path_factory):
    """Likewise, with enough movies to fill a home page."""
    return open_cinema(tmp_path_factory.mktemp("cinema"))


@pytest.fixture
def site(built, tmp_path):
    return built.copy_to(tmp_path)

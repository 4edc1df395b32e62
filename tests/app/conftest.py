import time

import pytest

from reelkin.models.space import Viewer


@pytest.fixture(scope="session")
def reader(built):
    """A client for tests that change nothing."""
    with built.client() as client:
        yield client


@pytest.fixture
def client(site):
    with site.client() as client:
        yield client


@pytest.fixture(scope="session")
def model(built):
    return built.folder.load_current().model


@pytest.fixture
def stored_viewer(model):
    def viewer(user):
        row = model.data.users.row(user)
        return Viewer(model.data.ratings.history(row), time.time(), row)

    return viewer

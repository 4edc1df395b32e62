import pytest


@pytest.fixture(scope="session")
def reader(cinema):
    """A client for tests that change nothing."""
    with cinema.client() as client:
        yield client


@pytest.fixture
def site(cinema, tmp_path):
    return cinema.copy_to(tmp_path)

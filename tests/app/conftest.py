import pytest

from tests.support.live_fixtures import built, database_url, postgresql

__all__ = ["built", "database_url", "postgresql"]


@pytest.fixture(scope="session")
def reader(built):
    """A client for tests that change nothing."""
    with built.client() as client:
        yield client


@pytest.fixture
def site(built, tmp_path):
    return built.copy_to(tmp_path)


@pytest.fixture
def client(site):
    with site.client() as client:
        yield client

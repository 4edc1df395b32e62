import pytest

from tests.support.studio import studio


@pytest.fixture(scope="session")
def model():
    return studio()

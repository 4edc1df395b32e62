import numpy as np
import pytest

from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.base.errors import InputError
from tests.support.tables import user_rows, watch_table


@pytest.fixture(scope="module")
def sample():
    return read_data(DataOptions())


def test_with_no_data_option_the_sample_is_read_and_called_simulated(sample):
    assert sample.simulated
    assert "simulated" in dict(sample.summary)["Data"]
    assert len(sample.data.users) == 1500
    assert [movie.id for movie in sample.data.catalog] == list(sample.data.movies)
    assert all(
        movie.title and (movie.value("parent") or (movie.year and movie.genres)) for movie in sample.data.catalog
    )
    assert set(sample.data.ratings.star_sample()) <= set(np.arange(1, 11) / 2)


@pytest.mark.parametrize(
    ("title", "kin"),
    [("Toy Story", "Toy Story 2"), ("Vertigo", "Rear Window"), ("Pulp Fiction", "Reservoir Dogs"), ("Alien", "Aliens")],
)
def test_series_and_directors_share_their_viewers(sample, title, kin):
    data = sample.data
    watched = watch_table(data)
    watched[user_rows(data.ratings), data.ratings.movies] = ~np.isnan(data.ratings.stars)
    watched /= np.linalg.norm(watched, axis=0).clip(1)
    row = {movie.title: data.movies.row(movie.id) for movie in data.catalog}
    assert row[kin] in np.argsort(-watched[:, row[title]] @ watched)[:6]


def test_titles_without_ratings_are_refused():
    with pytest.raises(InputError, match="--movies needs --ratings"):
        read_data(DataOptions(movies="movies.csv"))

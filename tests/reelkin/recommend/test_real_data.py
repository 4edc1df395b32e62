"""Floors of accuracy on public data, and what viewers with a particular taste get there."""

from dataclasses import replace

import numpy as np
import pytest

from offline.fitting.holdout import cut_in_time, hold_out_random, ndcg, stored_viewer
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.catalog.live import LiveCatalog
from reelkin.data.history import History
from reelkin.models.space import Viewer
from reelkin.recommend.lists import Lists, recommend
from reelkin.recommend.options import ListOptions
from reelkin.recommend.predict import predict
from reelkin.recommend.rows import HomePage
from tests.support.lists import with_live

NOW = 2e9
TEN = ListOptions()


class Fit:
    def __init__(self, data, train, cases):
        self.model, self.cases = fit_model(replace(data, ratings=train), FitOptions()).model, cases
        self.catalog = LiveCatalog(data.catalog)

    def listed(self, viewer, model=None, **options):
        return recommend(model or self.model, self.catalog, viewer, ListOptions(**options))

    def ndcg(self, **options):
        return np.mean([ndcg(self.listed(viewer, **options).movies, targets) for viewer, targets in self.cases])

    def viewer(self, movies, stars=5):
        return Viewer(History.of(self.catalog.rows(movies), stars, NOW), NOW)

    def values(self, rows, name):
        return [self.catalog.movie(row).value(name) or () for row in rows.tolist()]


@pytest.fixture(scope="module")
def small(real_data):
    details = str(real_data / "ml-latest-small-details.csv.gz")
    data = read_data(DataOptions(str(real_data / "ml-latest-small.zip"), movies=details)).data
    return Fit(data, *hold_out_random(data.ratings, np.random.default_rng(0), 1_000))


@pytest.fixture(scope="module")
def dated(real_data):
    data = read_data(DataOptions(str(real_data / "ml-100k.zip"))).data
    train, _, live = cut_in_time(data.ratings, np.random.default_rng(0), 1_000, 0.7)
    return Fit(data, train, live)


def test_held_out_movies_are_found(small):
    assert small.ndcg() > 0.38


def test_the_next_movies_are_found(dated):
    assert dated.ndcg() > 0.178


def test_one_new_account_changes_next_to_nobodys_list(dated):
    model, viewers = dated.model, [stored_viewer(dated.model.data.ratings, user) for user in range(0, 943, 3)]
    viewers = [viewer._replace(now=NOW) for viewer in viewers if len(viewer.history.movies)]
    after = with_live(model, [(10**4, int(model.activity.popular.argmin()), 5, NOW)])
    assert after.activity.latest == pytest.approx(model.activity.latest, abs=86_400)
    changed = [set(dated.listed(viewer).movies) != set(dated.listed(viewer, after).movies) for viewer in viewers]
    assert np.mean(changed) < 0.01


@pytest.mark.parametrize(
    ("movies", "name", "value", "title"),
    [
        (["2019", "5291", "3030"], "directors", "Akira Kurosawa", "Directed by Akira Kurosawa"),
        (["1230", "1244", "2750"], "directors", "Woody Allen", "Directed by Woody Allen"),
        (["2019", "6643", "5618"], "country", "Japan", "From Japan"),
    ],
)
def test_a_fan_gets_a_share_of_their_taste_and_a_row_of_it(small, movies, name, value, title):
    viewer = small.viewer(movies)
    assert 4 <= sum(value in own for own in small.values(small.listed(viewer).movies, name)) <= 9
    page = HomePage(Lists(small.model, small.catalog, viewer), TEN)
    rows = {row.title: row for row in page.rows(page.usual_rows()) if row}
    assert all(value in own for own in small.values(rows[title].result.movies, name))


def test_two_tastes_in_one_account_each_keep_a_share(small):
    horror, cartoons = ["1258", "1219", "1407", "1997", "1982", "1347"], ["1", "364", "588", "6377", "4886", "595"]
    genres = small.values(small.listed(small.viewer(horror + cartoons)).movies, "genres")
    assert min(sum(genre in own for own in genres) for genre in ("Horror", "Animation")) >= 2


def test_someone_with_only_dislikes_gets_no_sequel_and_nothing_predicted_low(small):
    for first, sequel in (("1", "3114"), ("858", "1221"), ("4306", "8360")):
        viewer = small.viewer([first], 0.5)
        movies = small.listed(viewer, n=20).movies
        assert small.catalog.row(sequel) not in movies
        assert predict(small.model, viewer, movies).ratings.min() >= 2.75


def test_novelty_brings_movies_that_fewer_people_know(small):
    viewers, watchers = [viewer for viewer, _ in small.cases[:30]], small.model.activity.popular
    known = [np.mean([watchers[small.listed(one, novelty=level).movies] for one in viewers]) for level in (0, 0.5, 1)]
    assert known[0] > 1.1 * known[1] > 1.21 * known[2]


def test_a_named_like_is_related_and_was_liked_by_the_viewers_own_standard(small):
    generous = small.viewer(["260", "1258", "597", "1", "858", "318", "356", "593"], [5, 5, 5, 5, 5, 5, 5, 3.5])
    result = small.listed(generous, n=20, explain=True)
    named = {small.catalog.id(row): one.because for row, one in zip(result.movies, result.explanations, strict=True)}
    assert [small.catalog.id(row) for row, _ in named["1196"]] == ["260"]  # The Empire Strikes Back, for Star Wars
    assert small.catalog.row("593") not in {row for because in named.values() for row, _ in because}
    assert all(one.because for one in result.explanations if one.reason == "history")


def test_similar_movies_go_by_what_a_movie_is_about_and_not_by_its_year(small):
    lists, years = Lists(small.model, small.catalog, small.viewer([])), small.catalog.years
    assert lists.similar(small.catalog.row("1"), TEN).movies[0] == small.catalog.row("3114")  # Toy Story 2
    movies = np.argsort(-small.model.activity.popular, kind="stable")[:600].tolist()
    assert np.mean([abs(years[lists.similar(movie, TEN).movies] - years[movie]) <= 2 for movie in movies]) < 0.4

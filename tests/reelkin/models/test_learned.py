"""What the default space promises beyond the contract, on the sample's planted tastes and on smaller tables."""

from dataclasses import replace

import numpy as np
import pytest
from offline.fitting.learned import ranker

from offline.fitting.holdout import hold_out_random, hold_out_ratings, ndcg, stored_viewer
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.data.history import NO_HISTORY, History
from reelkin.models.names import SpaceName
from reelkin.models.space import Viewer
from reelkin.recommend.explain import explain
from reelkin.recommend.predict import predict
from reelkin.recommend.rank import recommend, similar_movies
from tests.support.tables import camps, model_of, rows_of, viewer_of

NOW = 2e9
DAY = 86_400


@pytest.fixture(scope="module")
def sample():
    return read_data(DataOptions()).data


@pytest.fixture(scope="module")
def fitted(sample):
    return fit_model(sample, FitOptions())


@pytest.fixture(scope="module")
def model(fitted):
    return fitted.model


def visitor(movies, stars):
    return Viewer(History.of(movies, stars, NOW), NOW)


def listed(model, viewer, count=10):
    return recommend(model, viewer, count).movies.tolist()


def look_alikes_listed(model, others, stars):
    """Of ten, on average over movies that are rated `stars` after `others`."""
    counts = []
    for movie in set(range(0, len(model.data.movies), 7)) - set(others):
        viewer = visitor([*others, movie], [4] * len(others) + [stars])
        counts.append(np.isin(listed(model, viewer), similar_movies(model, movie, 15, None).movies).sum())
    return np.mean(counts)


@pytest.mark.parametrize("others", [[], [1, 2, 3], list(range(1, 340, 14))])
def test_the_lowest_rating_brings_far_fewer_look_alikes_than_the_highest_or_a_watch(model, others):
    lowest, highest, watched = (look_alikes_listed(model, others, stars) for stars in (0.5, 5, np.nan))
    assert lowest < 0.5 * min(highest, watched)


def test_one_rating_makes_a_personal_list(model):
    popular = listed(model, Viewer(NO_HISTORY, NOW))
    assert np.mean([np.isin(listed(model, visitor([movie], [5])), popular).sum() for movie in range(50)]) < 3


def test_a_visitor_with_a_users_history_gets_that_users_list(model):
    overlaps = []
    for user in range(100):
        stored = stored_viewer(model.data.ratings, user)._replace(now=NOW)
        overlaps.append(np.isin(listed(model, Viewer(stored.history, NOW)), listed(model, stored)).mean())
        assert listed(model, Viewer(stored.history, NOW, user)) == listed(model, stored)
    assert np.mean(overlaps) > 0.95


def test_a_stored_user_who_is_active_is_not_given_the_precomputed_list(model):
    returning = [stored_viewer(model.data.ratings, user) for user in range(20)]
    active = [viewer._replace(now=viewer.history.times[-1] + 60) for viewer in returning]
    assert [listed(model, viewer) for viewer in active] == [listed(model, v._replace(unchanged=False)) for v in active]
    assert [listed(model, viewer) for viewer in active] != [listed(model, viewer) for viewer in returning]


def test_the_first_reason_is_the_movie_whose_removal_costs_most(model):
    rng, agreed = np.random.default_rng(0), []
    for _ in range(40):
        movies = rng.permutation(len(model.data.movies))[:5]
        viewer = visitor(movies, [5] * 5)
        target = recommend(model, viewer, 1).movies
        without = [visitor(np.delete(movies, at), [5] * 4) for at in range(5)]
        scores = [model.space.scores(rest, model.space.neighbors(rest))[target[0]] for rest in without]
        agreed.append(explain(model, viewer, target)[0].because[0][0] == movies[np.argmin(scores)])
    assert np.mean(agreed) >= 0.85


def test_the_build_records_its_choices_and_scores_beside_the_baselines(fitted):
    assert fitted.choices["blend"] == "fitted"
    assert {"neighbors", "link_ridge", "follow_ridge"} <= set(fitted.choices)
    returning, live, stars = fitted.validation
    assert [score.protocol for score in fitted.validation] == ["returning", "live", "ratings"]
    assert returning.value > returning.baseline_value > 0
    assert live.value > live.baseline_value > 0
    assert stars.value < stars.baseline_value


def test_lists_and_ratings_are_worse_without_the_neighbors(real_data):
    data, rng = read_data(DataOptions(real_data / "ml-1m.zip")).data, np.random.default_rng(7)
    rest, held = hold_out_ratings(data.ratings, rng)
    train, cases = hold_out_random(rest, rng, 1_500, everyone=False)
    whole = fit_model(replace(data, ratings=train), FitOptions()).model

    def figures(model):
        asked = held.by_user()
        stars = np.concatenate([predict(model, stored_viewer(train, user), rows).ratings for user, rows in asked])
        gains = [ndcg(recommend(model, viewer, 10).movies, targets) for viewer, targets in cases]
        return np.array([np.mean(gains), -np.mean((stars - held.stars) ** 2)])

    assert (figures(whole) > figures(replace(whole, space=whole.space.with_neighbors(0)))).all()


def test_no_history_gets_what_is_popular_now():
    old = [(f"a{user}", "classic", 5.0, user * DAY) for user in range(300)]
    new = [(f"b{user}", "premiere", 3.0, (300 + user / 10) * DAY) for user in range(60)]
    model = model_of(old + new, SpaceName.LEARNED)
    assert listed(model, Viewer(NO_HISTORY, NOW)) == rows_of(model, "premiere", "classic").tolist()


def test_an_active_viewer_gets_what_comes_next():
    rng = np.random.default_rng(0)
    rows = [
        (str(user), f"{(first + step) % 80:02}", 4.0, user * DAY + 60.0 * step)
        for user, first in enumerate(rng.integers(80, size=600))
        for step in range(12)
    ]
    model = model_of(rows, SpaceName.LEARNED)
    assert set(listed(model, visitor([30, 31, 32, 33, 34], [4] * 5), 3)) <= set(range(35, 40))


def test_counts_rank_as_watches_do():
    plays = np.random.default_rng(0).zipf(1.8, 10_000).clip(max=5_000).tolist()
    counted = [(user, movie, float(count)) for (user, movie, *_), count in zip(camps(), plays, strict=False)]
    models = [model_of(rows, SpaceName.LEARNED) for rows in (counted, [(*row[:2], None) for row in counted])]
    by_counts, by_watches = ([listed(model, viewer_of(model, f"u{u:03}"), 5) for u in range(30)] for model in models)
    assert np.mean([np.isin(*pair).mean() for pair in zip(by_counts, by_watches, strict=True)]) > 0.85


def test_movies_outside_the_head_reach_those_whose_taste_they_match(monkeypatch):
    monkeypatch.setattr(ranker, "HEAD", 20)
    rng = np.random.default_rng(0)
    rows = [(str(user), f"hit{at}", 4.0) for user in range(800) for at in rng.permutation(20)[:6]]
    rows += [(str(user), f"niche{user % 40}-{at}", 4.0) for user in range(800) for at in rng.permutation(8)[:4]]
    model = model_of(rows, SpaceName.LEARNED)
    lists = [[model.data.movies[row] for row in listed(model, viewer_of(model, str(user)))] for user in range(40)]
    found = [sum(name.startswith(f"niche{user}-") for name in names) for user, names in enumerate(lists)]
    assert np.mean(found) > 3  # of the four that each has yet to see


def test_one_stray_rating_does_not_turn_stars_into_counts():
    model = model_of([*camps(), ("slip", "0", 99.0, 0.0)], SpaceName.LEARNED)
    even = rows_of(model, "0", "6", "12")
    loved, hated = ([int(model.data.movies[row]) % 2 for row in listed(model, visitor(even, [s] * 3))] for s in (5, 1))
    assert sum(loved) < 2 < 8 < sum(hated)

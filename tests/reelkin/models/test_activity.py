"""Trends and liking: against their definitions, and alike whether a rating came in a build or after it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offline.compute.executor import Threads
from offline.fitting.activity import fit_activity
from reelkin.models.activity import counts
from reelkin.models.activity.arrivals import Arrivals
from reelkin.models.activity.trends import FEATURES, LIKING, TREND
from tests.support.lists import changes_of
from tests.support.tables import dataset, user_rows

HOUR, DAY = 3_600, 86_400
MOVIES = 30


def site(seed, users=150):
    """Each user rates a few movies in each of a few visits."""
    rng, rows = np.random.default_rng(seed), []
    for user in range(users):
        visits = rng.integers(100, size=3) * DAY + rng.integers(DAY)
        for at, movie in enumerate(rng.permutation(MOVIES)[: rng.integers(1, 12)]):
            rows.append((f"{user:03}", f"{movie:02}", float(rng.integers(1, 6)), float(rng.choice(visits) + 60 * at)))
    return dataset(rows)


def activity_of(data, ratings=None):
    return fit_activity(ratings or data.ratings, data.scale, Threads())


def after(activity, ratings, added, removed=()):
    return activity.with_arrivals(
        ratings, Arrivals.of(activity.counting.config, ratings, changes_of(ratings, added, removed), MOVIES)
    )


@pytest.fixture(scope="module")
def data():
    return site(0)


@pytest.fixture(scope="module")
def activity(data):
    return activity_of(data)


def test_a_trend_sums_weights_that_fade_with_the_activity_after_them(data, activity):
    ratings, weights = data.ratings, []
    for user in range(ratings.user_count):
        times, place = ratings.history(user).times, 0
        for earlier, time in enumerate(times):
            place = place + 1 if earlier and time - times[earlier - 1] < HOUR else 1
            settled = (time - times[0] > DAY) * min(earlier, 3) / 3
            weights.append((0.2 + 0.35 * earlier / (earlier + 4) + 0.45 * settled) / place**0.5)
    ages = np.array([np.sum(weights, where=ratings.times > time) for time in ratings.times])
    for at, scale in enumerate(activity.counting.scales):
        expected = np.bincount(ratings.movies, weights * np.exp(-ages / scale))
        assert activity.built.counts[:, counts.WEIGHTS + at] == pytest.approx(expected, rel=0.01, abs=0.01)


@given(st.integers(1, 1_000))
def test_ratings_that_come_live_count_as_they_would_in_a_build(seed):
    data = site(seed, users=400)
    ratings, whole = data.ratings, activity_of(data)
    late = ratings.times > np.quantile(ratings.times, 0.9)
    early = ratings.keep(~late)
    added = list(
        zip(user_rows(ratings)[late], ratings.movies[late], ratings.stars[late], ratings.times[late], strict=True)
    )
    live = after(activity_of(data, early), early, added)
    assert live.popular.tolist() == whole.popular.tolist()
    assert live.latest == whole.latest
    assert live.trending == pytest.approx(whole.trending, rel=0.1)


def test_no_change_changes_nothing_and_a_later_call_forgets_an_earlier(data, activity):
    pushed = after(activity, data.ratings, [(user, 0, 5, 200 * DAY) for user in range(50)])
    assert pushed.trending.argmax() == 0
    assert pushed.features[0, TREND] > activity.features[0, TREND] + np.log(4)
    assert after(pushed, data.ratings, []).features == pytest.approx(activity.features, abs=1e-6)


def test_a_removal_takes_its_part_back(data, activity):
    watchers = user_rows(data.ratings)[data.ratings.movies == 4]
    erased = after(activity, data.ratings, [], [(user, 4) for user in watchers])
    assert erased.popular[4] == erased.trending[4] == 0
    assert erased.features[4, LIKING] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    "added",
    [
        pytest.param([(1_000 + user, 7, 5, 200 * DAY) for user in range(5)], id="five new accounts"),
        pytest.param([(3, 7, 5, 200 * DAY)], id="one regular"),
        pytest.param([(1_000 + user, 7, 3, 200 * DAY) for user in range(600)], id="an import at one instant"),
        pytest.param([(user, 7, 5, -DAY - user) for user in range(20)], id="old history, sent late"),
    ],
)
def test_these_make_no_trend(data, activity, added):
    recent = after(activity, data.ratings, added)
    assert recent.features[7, FEATURES.index("surge")] < 0.002
    assert recent.trending.argmax() != 7
    assert recent.features[7, TREND] < activity.features[7, TREND] + np.log(1.5)


def test_a_pause_ages_nothing(data, activity):
    soon, late = (after(activity, data.ratings, [(3, 7, 5, days * DAY)]) for days in (200, 9_000))
    assert soon.trending.tolist() == late.trending.tolist()


def test_a_few_regulars_make_a_trend_of_a_new_movie_and_new_accounts_do_not(data, activity):
    def trending(users):
        changes = changes_of(data.ratings, [(user, MOVIES, 4, 200 * DAY + user) for user in users])
        after = activity.with_arrivals(
            data.ratings, Arrivals.of(activity.counting.config, data.ratings, changes, MOVIES + 1)
        )
        return after.recent[MOVIES] / after.counted[MOVIES]

    assert trending(range(12)) == pytest.approx(1)
    assert trending(range(1_000, 1_012)) < 0.6

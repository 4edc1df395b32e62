import numpy as np
import pytest

from offline.fitting.holdout import cut_in_time, hold_out_random, hold_out_ratings, ndcg
from tests.support.tables import camps, dataset, user_rows


@pytest.fixture(scope="module")
def ratings():
    return dataset(camps()).ratings


def pairs(users, movies):
    return set(zip(users.tolist(), movies.tolist(), strict=True))


def test_a_random_fifth_is_held_out_of_each_history(ratings):
    train, cases = hold_out_random(ratings, np.random.default_rng(0), 1_000)
    assert train.times is None
    for viewer, targets in cases:
        whole = ratings.history(viewer.user_row).movies
        assert len(targets) == len(whole) // 5
        assert sorted([*viewer.history.movies, *targets]) == sorted(whole)


def test_a_time_cut_trains_on_the_past_and_asks_for_the_next_five(ratings):
    train, returning, live = cut_in_time(ratings, np.random.default_rng(0), 1_000)
    assert len(train) == pytest.approx(0.9 * len(ratings), abs=1)
    assert returning
    assert live
    for viewer, targets in returning + live:
        whole, known = ratings.history(viewer.user_row), len(viewer.history.movies)
        assert [*viewer.history.movies, *targets] == whole.movies[: known + 5].tolist()
        assert whole.times[known] > train.times.max()


def test_held_ratings_and_training_ones_make_up_the_whole(ratings):
    train, held = hold_out_ratings(ratings, np.random.default_rng(0))
    assert len(train) + len(held.stars) == len(ratings)
    together = pairs(user_rows(train), train.movies) | pairs(held.users, held.movies)
    assert together == pairs(user_rows(ratings), ratings.movies)


def test_ndcg_of_hits_in_second_and_eleventh_place():
    assert ndcg(np.arange(20), np.array([1, 10])) == pytest.approx((1 / np.log2(3)) / (1 + 1 / np.log2(3)))

"""What every space promises, through the functions that the server calls."""

from dataclasses import replace

import numpy as np
import pytest

from offline.fitting.holdout import stored_viewer
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.artifacts import serializing
from reelkin.data.events import Kind
from reelkin.data.history import NO_HISTORY, History
from reelkin.models.names import SpaceName
from reelkin.models.space import Viewer
from reelkin.recommend.predict import predict
from tests.support.lists import explained, recommend
from tests.support.tables import camps, dataset, model_of, rows_of, user_rows, viewer_of

NEIGHBORS = 12


@pytest.fixture(scope="module", params=list(SpaceName))
def space(request):
    return request.param


@pytest.fixture(scope="module")
def model(space):
    dimensions = 4 if space in {SpaceName.LPP, SpaceName.LEARNED} else None
    return model_of(camps(), space, neighbors=NEIGHBORS, dimensions=dimensions)


@pytest.fixture
def viewers(model):
    return [stored_viewer(model.data.ratings, row) for row in range(0, 120, 7)]


def every_movie(model):
    return np.arange(len(model.data.movies), dtype=np.int32)


def answers(model, viewer):
    """Everything that a viewer can be told, as lists that compare with ==."""
    parts = (
        *model.space.neighbors(viewer),
        *recommend(model, viewer, 10)[:2],
        *predict(model, viewer, every_movie(model)),
    )
    return [part.tolist() for part in parts]


def assert_sound(model):
    """Every user gets every unseen movie, finite scores, explanations and ratings on the scale."""
    movies = every_movie(model)
    for row in range(len(model.data.users)):
        viewer = stored_viewer(model.data.ratings, row)
        ranked = recommend(model, viewer, 1_000)
        assert sorted([*ranked.movies, *viewer.history.movies]) == movies.tolist()
        assert np.isfinite(ranked.scores).all()
        assert len(explained(model, viewer, 1_000)[1]) == len(ranked.movies)
        if model.data.scale:
            ratings = predict(model, viewer, movies).ratings
            assert ((model.data.scale.lowest <= ratings) & (ratings <= model.data.scale.highest)).all()


def test_neighbors_are_k_other_users_nearest_first(model, viewers):
    for viewer in viewers:
        users, similarities = model.space.neighbors(viewer)
        assert len(set(users) - {viewer.user_row}) == len(users) == NEIGHBORS
        order = list(zip(-similarities, users, strict=True))
        assert order == sorted(order)


def test_k_changes_without_a_refit(model, viewers):
    fewer = model.space.with_neighbors(3).neighbors(viewers[0])
    assert fewer.users.tolist() == model.space.neighbors(viewers[0]).users[:3].tolist()


def test_lists_and_ratings_follow_the_planted_camps(model, viewers):
    parities = np.array([int(movie) % 2 for movie in model.data.movies])
    hits, gaps = [], []
    for viewer in viewers:
        own, ratings = parities == viewer.user_row % 2, predict(model, viewer, every_movie(model)).ratings
        hits.append(own[recommend(model, viewer, 3).movies].mean())
        gaps.append(ratings[own].mean() - ratings[~own].mean())
    assert np.mean(hits) > 0.9
    assert np.mean(gaps) > 0.5


def test_a_list_is_the_best_allowed_scores_with_ties_by_id(model, viewers):
    allowed = every_movie(model) % 3 > 0
    for viewer in viewers:
        whole = recommend(model, viewer, 100)
        scores = dict(zip(whole.movies.tolist(), whole.scores.tolist(), strict=True))
        eligible = set(np.flatnonzero(allowed)) - set(viewer.history.movies)
        expected = sorted(eligible, key=lambda row: (-scores[row], row))
        for count in (1, 5, 100):
            assert recommend(model, viewer, count, allowed).movies.tolist() == expected[:count]


def test_a_stored_user_is_answered_as_their_history_is(model, viewers):
    for viewer in viewers:
        afresh = answers(model, viewer._replace(unchanged=False))
        for stored, computed in zip(answers(model, viewer), afresh, strict=True):
            assert stored == pytest.approx(computed, abs=1e-4)


def test_a_visitor_is_nearest_to_the_user_with_their_history(model, viewers):
    for viewer in viewers:
        users, similarities = model.space.neighbors(Viewer(viewer.history, viewer.now))
        assert users[0] == viewer.user_row
        assert similarities[0] == pytest.approx(1, abs=0.05)


def test_erased_users_give_way_to_the_next_nearest(model, viewers):
    viewer = viewers[1]
    before = model.space.neighbors(viewer).users
    erased = np.isin(np.arange(120), before[:5])
    after = model.space.neighbors(viewer._replace(erased=erased)).users
    assert len(after) == NEIGHBORS
    assert after[: NEIGHBORS - 5].tolist() == before[5:].tolist()


def test_nobody_votes_once_all_are_erased(model, viewers):
    alone = viewers[0]._replace(erased=np.ones(120, np.bool_))
    assert not len(model.space.neighbors(alone).users)
    assert not predict(model, alone, every_movie(model)).neighbors.any()
    assert [reason.neighbors for reason in explained(model, alone, 10)[1]] == [0] * 10


def test_a_rating_does_not_depend_on_what_else_is_asked(model, viewers):
    movies = every_movie(model)
    singly = [predict(model, viewers[2], movies[at : at + 1]).ratings[0] for at in movies]
    assert predict(model, viewers[2], movies).ratings == pytest.approx(singly, abs=1e-5)


def test_explanations_name_the_history_and_count_the_neighbors(model, viewers):
    for viewer in viewers:
        movies, reasons = explained(model, viewer, 3)
        watched = [model.data.ratings.history(user).movies for user in model.space.neighbors(viewer).users]
        for movie, reason in zip(movies, reasons, strict=True):
            assert reason.neighbors == sum(movie in theirs for theirs in watched)
            assert {row for row, _ in reason.because} <= set(viewer.history.movies)


def test_no_history_gets_the_baseline_and_unrated_watches_get_an_answer(model):
    assert not predict(model, Viewer(NO_HISTORY, 0.0), every_movie(model)).personal.any()
    watcher = Viewer(History.of(rows_of(model, "0", "6")), 0.0)
    assert all(np.isfinite(part).all() and part for part in answers(model, watcher))


def test_a_saved_model_answers_the_same(model, viewers, tmp_path):
    loaded = serializing.load(serializing.Writer(tmp_path).save(model), tmp_path)
    for viewer in viewers:
        assert answers(loaded, viewer) == answers(model, viewer)


def test_the_same_seed_gives_the_same_model(space):
    first, second = (model_of(camps(40, 20), space, seed=3) for _ in range(2))
    assert answers(first, viewer_of(first, "u001")) == answers(second, viewer_of(second, "u001"))


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param("a,x,3", id="one user and one movie"),
        pytest.param(camps(10, 5), id="ten users and five movies"),
        pytest.param("a,x,0 b,x,3", id="a zero vector"),
        pytest.param("a,x,0 b,y,0", id="only zeros, and nothing shared"),
        pytest.param("a,x,-2 a,y,1 b,x,2 b,z,-1", id="negative ratings"),
        pytest.param([("a", "x", None), ("b", "x", None), ("b", "y", None)], id="only watches"),
        pytest.param([("a", "x", None), ("b", "x", 4.0), ("b", "y", None)], id="some watches"),
    ],
)
def test_odd_data_builds_and_answers(space, rows):
    assert_sound(model_of(rows, space))


def test_rows_without_a_rating_are_nobodys_neighbor(space):
    data = dataset(camps(30, 12))
    ratings = data.ratings.keep((user_rows(data.ratings) > 1) & (data.ratings.movies > 1))
    model = fit_model(replace(data, ratings=ratings), FitOptions(space)).model
    assert_sound(model)
    assert min(model.space.neighbors(stored_viewer(ratings, 5)).users) > 1


def test_a_save_or_a_dismissal_is_out_of_the_list_and_is_no_watch(space):
    data = dataset(camps(30, 12))
    intent = data.ratings.movies < 2
    stars, kinds = np.where(intent, np.nan, data.ratings.stars), np.uint8(intent * (Kind.SAVED + data.ratings.movies))
    model = fit_model(replace(data, ratings=replace(data.ratings, stars=stars, kinds=kinds)), FitOptions(space)).model
    assert_sound(model)
    assert not model.activity.popular[:2].any()


def test_a_history_may_hold_movies_that_the_model_has_not_heard_of(model, viewers):
    known = viewers[0].history
    longer = Viewer(History.of([*known.movies, 500], [*known.stars, 5], [*known.times, 2e8]), 3e8)
    assert np.isin(recommend(model, longer, 5).movies, recommend(model, Viewer(known, 3e8), 8).movies).all()
    alone = recommend(model, Viewer(History.of([500]), 0.0), 5)
    assert alone.movies.tolist() == recommend(model, Viewer(NO_HISTORY, 0.0), 5).movies.tolist()


def test_seen_movies_do_not_fill_a_long_list(space):
    model = model_of("a,x,5 a,y,4 b,x,5 b,z,3", space)
    assert recommend(model, viewer_of(model, "a"), 3).movies.tolist() == rows_of(model, "z").tolist()


def test_two_users_have_one_neighbor_however_large_k_is(space):
    model = model_of("a,x,5 a,y,4 b,x,5 b,z,3", space, neighbors=4)
    assert model.space.neighbors(viewer_of(model, "a")).users.tolist() == [1]


def test_identical_users_have_each_other(space):
    model = model_of("a,x,5 a,y,4 b,x,5 b,y,4", space, neighbors=1)
    assert [model.space.neighbors(viewer_of(model, user)).users.tolist() for user in "ab"] == [[1], [0]]


def test_one_shared_movie_is_no_perfect_match(space):
    model = model_of("a,x,1 a,y,5 b,x,5 b,z,2", space)
    assert model.space.neighbors(viewer_of(model, "a")).similarities[0] < 0.8


def test_twenty_good_votes_beat_one_of_five_stars(space):
    fans = " ".join(f"fan{number},x,4 fan{number},hit,4" for number in range(20))
    model = model_of(f"a,x,4 odd,x,4 odd,rare,5 {fans}", space)
    assert recommend(model, viewer_of(model, "a"), 2).movies.tolist() == rows_of(model, "hit", "rare").tolist()

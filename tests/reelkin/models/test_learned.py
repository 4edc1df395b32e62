"""What the default space promises beyond the contract, on the sample's planted tastes and on smaller tables."""

from dataclasses import replace

import numpy as np
import pytest

from offline.fitting.holdout import stored_viewer
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from offline.fitting.ranker import statistics
from offline.fitting.ranker.folds import folds_of
from offline.fitting.ranker.validation import validate
from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.data.events import Kind
from reelkin.data.facts import as_of
from reelkin.data.history import NO_HISTORY, History
from reelkin.models.names import SpaceName
from reelkin.models.space import Viewer
from reelkin.recommend.picks import without
from reelkin.recommend.predict import predict
from reelkin.recommend.ranking import Ranking
from reelkin.recommend.sources.source import Pool
from tests.support.lists import explained, lists_of, recommend, similar_movies, with_live
from tests.support.tables import camps, dataset, model_of, rows_of, user_rows, viewer_of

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


@pytest.mark.parametrize("kind", [Kind.ABANDONED, Kind.DISMISSED])
def test_quitting_movies_takes_most_of_their_look_alikes_off_a_list(model, kind):
    def look_alikes(movie, last_kind):
        first, *alike = similar_movies(model, movie, 40, None).movies.tolist()
        viewer = visitor([movie, first, *alike[:8]], np.nan)
        viewer.history.kinds[2:] = last_kind
        return np.isin(listed(model, viewer), alike[8:]).sum()

    movies = range(0, len(model.data.movies), 7)
    after, started = (sum(look_alikes(movie, last_kind) for movie in movies) for last_kind in (kind, Kind.STARTED))
    assert after < 0.5 * started


def test_one_rating_makes_a_personal_list(model):
    popular = listed(model, Viewer(NO_HISTORY, NOW))
    assert np.mean([np.isin(listed(model, visitor([movie], [5])), popular).sum() for movie in range(50)]) < 3


def test_a_visitor_with_a_users_history_gets_that_users_list(model):
    overlaps = []
    for user in range(100):
        stored = stored_viewer(model.data.ratings, user)._replace(now=NOW)
        overlaps.append(np.isin(listed(model, Viewer(stored.history, NOW)), listed(model, stored)).mean())
        # Exactly, if nothing is filtered out: a filter can change which candidates come last.
        stored = stored._replace(history=as_of(stored.history, NOW))
        unseen = without(stored.history.movies, np.ones(len(model.data.movies), np.bool_))
        asked, prepared = (
            Ranking(model, model.space, one).top(10, unseen) for one in (Viewer(stored.history, NOW, user), stored)
        )
        assert (asked.movies.tolist(), asked.scores.tolist()) == (prepared.movies.tolist(), prepared.scores.tolist())
    assert np.mean(overlaps) > 0.95


def test_a_stored_user_who_is_active_is_not_given_the_precomputed_list(model):
    returning = [stored_viewer(model.data.ratings, user) for user in range(20)]
    active = [viewer._replace(now=viewer.history.times[-1] + 60) for viewer in returning]
    assert [listed(model, viewer) for viewer in active] == [listed(model, v._replace(unchanged=False)) for v in active]
    assert [listed(model, viewer) for viewer in active] != [listed(model, viewer) for viewer in returning]


def holders(model, genre):
    return np.array([genre in model.data.catalog.movie(row).genres for row in range(len(model.data.movies))])


@pytest.mark.parametrize("age", [0, DAY, np.nan])
@pytest.mark.parametrize("genre", ["Western", "Horror", "Animation"])
def test_three_favorites_of_a_genre_bring_more_of_it_whenever_they_were_given(model, genre, age):
    held, rng = holders(model, genre), np.random.default_rng(0)
    fans = [Viewer(History.of(rng.choice(np.flatnonzero(held), 3, replace=False), 5, NOW - age), NOW) for _ in range(8)]
    assert np.mean([held[listed(model, fan, 5)] for fan in fans]) > 0.7


def test_a_save_draws_like_movies_and_a_dismissal_keeps_them_away(model):
    def look_alikes(movie, kind):
        history = History.of([1, 2, movie], [4, 4, np.nan], NOW)._replace(kinds=np.uint8([0, 0, kind]))
        return np.isin(listed(model, Viewer(history, NOW), 30), similar_movies(model, movie, 15, None).movies).sum()

    counts = [
        sum(look_alikes(movie, kind) for movie in range(7, 340, 14))
        for kind in (Kind.DISMISSED, Kind.SAVED, Kind.LIKED)
    ]
    assert counts[0] < counts[1] < counts[2]


@pytest.mark.parametrize("share", [1, 0.9, 0.3, 0.02])
def test_a_list_is_the_start_of_any_longer_one_and_holds_all_that_is_allowed(model, share):
    allowed = np.random.default_rng(0).random(len(model.data.movies)) < share
    for viewer in (stored_viewer(model.data.ratings, 3), visitor([5, 50], [5, 2])):
        whole = recommend(model, viewer, 1_000, allowed)
        assert set(whole.movies) == set(np.flatnonzero(allowed & lists_of(model, viewer).catalog.allowed())) - set(
            viewer.history.movies
        )
        assert (np.diff(whole.scores) <= 0).all()
        for count in (1, 10, 40, 41, 100):
            assert recommend(model, viewer, count, allowed).movies.tolist() == whole.movies[:count].tolist()


def test_a_filtered_list_is_blended_from_candidates_that_pass_the_filter(model):
    viewer, westerns = stored_viewer(model.data.ratings, 3), holders(model, "Western")
    ranking = Ranking(model, model.space, viewer)
    candidates = ranking.candidates(without(viewer.history.movies, westerns))
    assert westerns[candidates].all()
    best = sorted(ranking.scores(candidates), reverse=True)[:10]
    assert ranking.top(10, without(viewer.history.movies, westerns)).scores.tolist() == best


@pytest.mark.parametrize("share", [0.8, 0.3])
def test_stored_candidates_serve_a_filter_about_as_fresh_ones_do(model, share, monkeypatch):
    allowed = np.random.default_rng(0).random(len(model.data.movies)) < share
    viewers = [stored_viewer(model.data.ratings, user) for user in range(50)]
    viewers = [viewer._replace(history=as_of(viewer.history, model.activity.latest)) for viewer in viewers]
    afresh = [
        recommend(model, viewer._replace(unchanged=False), 10, allowed, balanced=False).movies for viewer in viewers
    ]
    monkeypatch.delattr(Pool, "take_highest")
    stored = [recommend(model, viewer, 10, allowed, balanced=False).movies for viewer in viewers]
    assert np.mean(list(map(np.isin, stored, afresh))) > 0.9


def test_a_named_movie_was_not_disliked_and_the_item_ranks_lower_without_it(model):
    rng, named = np.random.default_rng(0), 0
    for _ in range(10):
        movies, stars = rng.permutation(len(model.data.movies))[:5], np.array([5, 1, 4, 5, 2])
        items, explanations = explained(model, visitor(movies, stars), 10)
        for place, (item, explanation) in enumerate(zip(items, explanations, strict=True)):
            rows = [row for row, _ in explanation.because]
            assert not rows or explanation.reason == "history"
            for named_rows in [[row] for row in rows] + [rows] * bool(rows):
                kept = ~np.isin(movies, named_rows)
                assert (stars[~kept] > 3).all()
                assert (
                    item
                    not in recommend(
                        model,
                        visitor(movies[kept], stars[kept]),
                        place + 1,
                        np.isin(range(len(model.data.movies)), movies, invert=True),
                    ).movies
                )
            named += bool(rows)
    assert named > 50


def test_what_anyone_would_get_is_not_put_down_to_the_history(model):
    for viewer in (Viewer(NO_HISTORY, NOW), visitor([7], [0.5])):
        _, explanations = explained(model, viewer, 3)
        assert not any(explanation.because for explanation in explanations)
    assert {one.reason for one in explained(model, Viewer(NO_HISTORY, NOW), 10)[1]} <= {"trending", "popular"}


def reach(model, movie):
    """The share of top tens that hold it, a newcomer's among them."""
    viewers = [Viewer(NO_HISTORY, NOW), *(stored_viewer(model.data.ratings, user) for user in range(300, 340))]
    return np.mean([movie in listed(model, viewer) for viewer in viewers])


@pytest.mark.parametrize(
    ("users", "stars", "lowest", "highest"),
    [(range(200), 5, 0.5, 1), (range(200), 0.5, 0, 0), (range(10**5, 10**5 + 5), 5, 0, 0), (range(1), 5, 0, 0)],
    ids=["regulars love it", "regulars hate it", "five new accounts push it", "one regular loves it"],
)
def test_a_new_film_reaches_everyone_only_if_many_people_love_it(model, users, stars, lowest, highest):
    new = len(model.data.movies)
    assert lowest <= reach(with_live(model, [(user, new, stars, NOW) for user in users]), new) <= highest


def test_with_no_dates_a_hit_is_a_candidate_for_everyone_and_chance_is_not(sample):
    model = fit_model(replace(sample, ratings=replace(sample.ratings, times=None)), FitOptions()).model
    by_watchers = model.activity.popular.argsort(kind="stable").tolist()
    # A sequel would wait its turn, so the hit belongs to no series.
    alone = [row for row in by_watchers if not sample.catalog.movie(row).value("series")]
    rng, hit = np.random.default_rng(0), alone[len(alone) // 2]
    usual = [(user % 300, movie, 4, NOW + user) for user, movie in enumerate(rng.choice(sample.ratings.movies, 400))]
    assert not len(with_live(model, usual).activity.rising[0])
    after = with_live(model, usual + [(user, hit, 5, NOW + 500 + user) for user in range(200)])
    assert after.activity.rising[0].tolist() == [hit]
    assert reach(after, hit) > 0.5 > reach(model, hit)


def test_a_film_that_regulars_have_come_to_hate_leaves_the_lists(model):
    favorite = listed(model, Viewer(NO_HISTORY, NOW))[0]
    after = with_live(model, [(user, favorite, 0.5, NOW) for user in range(200)])
    assert reach(after, favorite) == 0 < reach(model, favorite)


def test_what_people_watch_after_a_movie_is_offered_to_its_viewers_at_once(model):
    first, second = np.where(model.activity.popular, model.activity.popular, np.inf).argsort(kind="stable")[:2].tolist()
    pairs = [(user, movie, 4, NOW + 60 * at) for user in range(12) for at, movie in enumerate([first, second])]
    after = with_live(model, pairs)
    features = Ranking(after, after.space, visitor([first], [4])).features(np.int32([second]))
    assert features[model.space.scorer.names.index("follows"), 0] > 0
    assert listed(after, visitor([first], [4]), 400).index(second) < listed(model, visitor([first], [4]), 400).index(
        second
    )


def test_lists_hold_what_the_viewer_is_expected_to_like(model):
    viewers = [stored_viewer(model.data.ratings, user) for user in range(60)]
    expected = [predict(model, viewer, recommend(model, viewer, 10).movies).ratings for viewer in viewers]
    assert np.mean(expected) > np.mean([np.nanmean(viewer.history.stars) for viewer in viewers]) - 0.05
    everything = np.arange(len(model.data.movies), dtype=np.int32)
    assert np.mean(expected) > np.mean([predict(model, viewer, everything).ratings for viewer in viewers]) + 0.3


@pytest.mark.parametrize("flood", ["bot", "import", "undated"])
def test_a_flood_of_ratings_leaves_the_blend_fitted_and_is_no_trend(sample, model, flood):
    ratings, rng, end = sample.ratings, np.random.default_rng(0), model.activity.latest
    rows = list(
        zip(
            user_rows(ratings).astype(str),
            map(sample.movies.__getitem__, ratings.movies),
            ratings.stars.tolist(),
            ratings.times.tolist(),
            strict=True,
        )
    )[:12_000]
    pushed = [sample.movies[row] for row in model.activity.popular.argsort(kind="stable")[:20]]
    if flood == "bot":
        extra = [("bot", f"junk{at}", 5.0, end + at) for at in range(4_000)]
    else:
        time = end + 1 if flood == "import" else None
        extra = [
            (f"new{user}", movie, 5.0, time)
            for user in range(600)
            for movie in rng.choice(pushed, 10, replace=False).tolist()
        ]
    fitted = fit_model(dataset(rows + extra), FitOptions())
    assert fitted.choices["blend"] == "fitted"
    newcomers = {fitted.model.data.movies[row] for row in listed(fitted.model, Viewer(NO_HISTORY, NOW))}
    assert len(newcomers & {movie for _, movie, *_ in extra}) <= 1


def test_the_build_records_its_choices_and_scores_beside_the_baselines(fitted):
    assert fitted.choices["blend"] == "fitted"
    assert {"neighbors", "link_ridge", "next_ridge"} <= set(fitted.choices)
    assert [score.protocol for score in fitted.validation] == ["returning", "live", "stream", "ratings"]
    *lists, stars = fitted.validation
    assert all(score.value > score.baseline_value > 0 for score in lists)
    assert stars.value < stars.baseline_value
    assert fitted.config["next_window"] == {
        "value": 20,
        "measured": True,
        "about": fitted.config["next_window"]["about"],
    }


def test_validation_does_not_see_how_well_known_a_movie_became_later(sample, model):
    def scores(details):
        rng = np.random.default_rng(0)
        folds = folds_of(sample.ratings.watches(), model.activity.counting, rng)
        return validate(sample, folds, model.activity, details, FitOptions(), rng).scores

    assert scores(model.details) == scores(replace(model.details, renown=1 / model.details.renown))


def test_no_history_gets_what_is_popular_now():
    old = [(f"a{user}", "classic", 5.0, user * DAY / 5) for user in range(1_500)]
    new = [(f"b{user}", "premiere", 5.0, (300 + user / 10) * DAY) for user in range(500)]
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
    monkeypatch.setattr(statistics, "HEAD", 20)
    rng = np.random.default_rng(0)
    rows = [(str(user), f"hit{at}", 4.0) for user in range(800) for at in rng.permutation(20)[:6]]
    rows += [(str(user), f"niche{user % 40}-{at}", 4.0) for user in range(800) for at in rng.permutation(8)[:4]]
    model = model_of(rows, SpaceName.LEARNED)
    lists = [[model.data.movies[row] for row in listed(model, viewer_of(model, str(user)))] for user in range(40)]
    found = [sum(name.startswith(f"niche{user}-") for name in names) for user, names in enumerate(lists)]
    assert np.mean(found) > 3  # of the four that each has yet to see


def test_a_film_that_the_neighbors_hated_ranks_below_one_that_fewer_of_them_loved():
    rows = " ".join(f"{user},a,5 {user},b,5 {user},dud,1" + f" {user},gem,5" * (user % 2) for user in range(20))
    model = model_of(f"me,a,5 me,b,5 {rows}", SpaceName.LEARNED)
    for viewer in (viewer_of(model, "me"), Viewer(NO_HISTORY, NOW)):
        assert listed(model, viewer)[-2:] == rows_of(model, "gem", "dud").tolist()

"""Movies with no ratings, in personal lists."""

from dataclasses import replace

import numpy as np

from reelkin.catalog.movie import Movie
from reelkin.recommend.ranking import Ranking
from tests.support.lists import recommend
from tests.support.studio import BACK_CATALOG, THIS_YEAR, USERS, added, film, rated_live, taste, visitor
from tests.support.tables import rows_of, viewer_of


def viewers(model, *genres):
    return [viewer_of(model, f"u{user:03}") for user in range(0, USERS, 5) if not genres or taste(user)[0] in genres]


def reach(model, movie, viewers, count=10):
    """By its score, with no help from a taste's share."""
    return np.mean([movie in recommend(model, viewer, count, balanced=False).movies for viewer in viewers])


def test_unrated_movies_are_ordered_by_genre_and_director(model):
    only = np.isin(np.arange(len(model.data.movies)), rows_of(model, *(movie.id for movie in BACK_CATALOG)))
    firsts = []
    for user in range(0, USERS, 5):
        (genre, director), ranked = taste(user), recommend(model, viewer_of(model, f"u{user:03}"), 10, only)
        names = [model.data.movies[row] for row in ranked.movies]
        assert len(names) == 6
        assert (ranked.scores > 0).all()
        assert genre in names[0]
        firsts.append(names[0] == f"old{genre}{director}")
    assert np.mean(firsts) > 0.8


def test_a_large_back_catalog_is_tried_step_by_step(model, monkeypatch):
    monkeypatch.setattr("reelkin.recommend.sources.new_movies._MOST_OLD", 2)
    old = rows_of(model, *(movie.id for movie in BACK_CATALOG))
    only = np.isin(np.arange(len(model.data.movies)), old)
    assert sorted(recommend(model, viewers(model)[0], 10, only).movies) == sorted(old)


def test_a_new_movie_reaches_its_fans_and_nobody_else(model):
    edited, live = added(model, film("x", "Western", 0))
    fans = [viewer for viewer in viewers(model) if taste(viewer.user_row) == ("Western", 0)]
    for movie in (live, model.data.movies.row("release")):
        assert reach(edited, movie, fans) > 0.4
        assert reach(edited, movie, viewers(model, "Horror", "Romance")) == 0


def test_the_back_catalog_does_not_crowd_out_known_movies(model):
    assert not any(reach(model, row, viewers(model), 15) for row in rows_of(model, *(m.id for m in BACK_CATALOG)))


def test_a_sequel_reaches_those_who_liked_the_earlier_parts_with_a_title_alone(model):
    edited, sequel = added(model, Movie("x", "Night Shift 3: Overtime", THIS_YEAR))
    assert reach(edited, sequel, [visitor(model, ["Horror0", "Horror2", "Western1"], 5)], 3) == 1
    assert reach(edited, sequel, [visitor(model, ["Horror0", "Horror2", "Western1", "Western3"], [1, 1, 5, 5])]) == 0
    assert reach(edited, sequel, [visitor(model, ["Romance0", "Romance2"], 5)]) == 0


def test_a_list_is_the_start_of_any_longer_one_and_holds_only_what_is_allowed_and_unseen(model):
    movies = [film(f"x{at}", "Horror", at % 2, THIS_YEAR, "Night Shift" if at < 2 else "Twin") for at in range(8)]
    edited, *rows = added(model, *movies)
    for allowed in (None, np.arange(rows[-1] + 1) % 3 > 0, np.arange(rows[-1]) > 119):
        for viewer in viewers(model)[:6]:
            history = viewer.history._replace(movies=np.append(viewer.history.movies[:-1], np.int32(rows[2])))
            asking = viewer._replace(history=history, unchanged=False)
            whole = recommend(edited, asking, 1_000, allowed)
            eligible = set(range(rows[-1] + 1) if allowed is None else np.flatnonzero(allowed)) - set(history.movies)
            assert sorted(whole.movies) == sorted(eligible)
            assert (np.diff(whole.scores) <= 0).all()
            for count in (1, 2, 10, 50):
                assert recommend(edited, asking, count, allowed).movies.tolist() == whole.movies[:count].tolist()


def test_first_ratings_keep_a_movie_in_place_unless_they_are_bad(model):
    edited, movie = added(model, film("x", "Western", 0))
    fan = viewer_of(model, "u001")

    def by_details(raters, stars):
        after = rated_live(edited, range(2, 2 + raters), movie, stars)
        ranking, rows = Ranking(after, after.space, fan), np.int32([movie])
        return ranking.features(rows)[model.space.scorer.names.index("by_details"), 0], ranking.scores(rows)[0]

    liked = [by_details(raters, 4)[0] for raters in (0, 1, 3, 10, 100)]
    assert liked == sorted(liked, reverse=True)
    assert liked[2] > 0.8 * liked[0] > 10 * liked[-1]
    assert by_details(3, 1)[1] < 0.5 * by_details(3, 4)[1]
    assert reach(rated_live(edited, range(2, USERS, 2), movie, 1), movie, viewers(model)) == 0


def test_known_movies_keep_their_order(model):
    for viewer in viewers(model)[:6]:
        listed, plain = (
            recommend(each, viewer, 1_000, balanced=False).movies for each in (model, replace(model, content=None))
        )
        watched = model.activity.popular > 0
        assert listed[watched[listed]][:40].tolist() == plain[watched[plain]][:40].tolist()

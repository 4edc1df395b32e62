"""The movies most like one."""

from dataclasses import replace

import numpy as np

from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.catalog.movie import Movie
from reelkin.data.events import Kind
from reelkin.models.names import SpaceName
from reelkin.recommend.similar import has_likeness, most_related
from tests.support.lists import recommend, similar_movies
from tests.support.studio import added, film, visitor
from tests.support.tables import camps, dataset, model_of, rows_of


def alike(model, movie, count=5):
    row = model.data.movies.row(movie) if isinstance(movie, str) else movie
    assert has_likeness(model, row)
    ranked = similar_movies(model, row, count, None)
    assert (ranked.scores > 0).all()
    return [model.data.movies[row] if row < len(model.data.movies) else row for row in ranked.movies]


def test_a_sequel_comes_first_and_then_its_kind(model):
    first, *others = alike(model, "Horror0")
    assert first == "Horror2"
    assert all(movie.startswith("Horror") for movie in others)


def test_with_one_rating_or_none_it_gets_known_movies_of_its_kind(model):
    edited, live = added(model, film("x", "Romance", 1))
    for movie in ("once", "oldRomance1", live):
        names = [str(name) for name in alike(edited, movie, 8)]
        assert all("Romance" in name or name in ("once", str(live)) for name in names)
        assert sum(name.startswith("Romance") for name in names) >= 5


def test_an_edit_changes_a_movies_likeness_both_ways(model):
    row = model.data.movies.row("oldRomance1")
    edited = model.with_movies({row: film("oldRomance1", "Horror", 0, 1990, "Night Shift: The Beginning")})
    assert set(alike(edited, row, 2)) == {"Horror0", "Horror2"}
    assert "oldRomance1" in alike(edited, "Horror0", 20)
    assert "oldRomance1" not in alike(model, "Horror0", 20)


def test_with_nothing_to_go_on_it_says_so_and_lists_what_is_trending(model):
    edited, blank = added(model, Movie("x", "Qwzx"))
    for row in (blank, 10**6):
        assert not has_likeness(edited, row)
        listed = similar_movies(edited, row, 10, None).movies
        assert listed.tolist() == recommend(model, visitor(model, []), 10).movies.tolist()


def test_with_no_catalog_audiences_decide():
    plain = model_of([*camps(), ("loner", "1", 5.0, 0.0)], SpaceName.COSINE)
    assert plain.content is None
    assert all(int(movie) % 2 == 0 for movie in alike(plain, "0"))
    assert not has_likeness(plain, plain.data.movies.row("1"))


def test_a_dismissal_is_no_shared_watch():
    data = dataset("a,x,5 a,y,5 b,z,5")
    ratings = replace(data.ratings, kinds=np.uint8([0, Kind.DISMISSED, 0]), stars=np.float32([5, np.nan, 5]))
    assert not has_likeness(fit_model(replace(data, ratings=ratings), FitOptions(SpaceName.COSINE)).model, 0)


def test_diversity_knows_movies_with_no_ratings(model):
    edited, *rows = added(model, film("x", "Horror", 0), film("y", "Western", 0))
    vectors = edited.vectors(np.int32([*rows, 10**6]))
    horrors = edited.vectors(rows_of(model, *(f"Horror{number}" for number in range(0, 40, 2)))).mean(axis=0)
    assert vectors[0] @ horrors > 0.3 > 0.1 > vectors[1] @ horrors
    assert not vectors[2].any()
    assert np.linalg.norm(vectors, axis=1).max() <= 1.001


def test_what_the_build_prepared_is_what_a_request_would_work_out(model):
    allowed, afresh = np.arange(len(model.data.movies)) % 3 > 0, replace(model, similar=None, related=None)
    assert len(model.similar.row(5)[0]) > 50
    for count in (1, 10, 80):
        prepared, found = (similar_movies(each, 5, count, allowed) for each in (model, afresh))
        assert (prepared.movies.tolist(), prepared.scores.tolist()) == (found.movies.tolist(), found.scores.tolist())
    everyone = np.arange(len(model.data.movies), dtype=np.int32)
    assert most_related(model, 5, everyone[::2], 3) == most_related(afresh, 5, everyone[::2], 3) != []

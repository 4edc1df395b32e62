"""What the content model makes of a catalog, and how it follows edits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.fitting.content.attributes import fit_vocabulary
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.artifacts import serializing
from reelkin.catalog.columns import Catalog
from reelkin.catalog.movie import Movie
from reelkin.models.names import SpaceName
from reelkin.recommend.predict import predict
from tests.support.lists import recommend, similar_movies
from tests.support.studio import GENRES, RATED, THIS_YEAR, film, studio
from tests.support.studio import rows as studio_ratings
from tests.support.tables import dataset, viewer_of


@pytest.fixture(scope="module")
def model():
    return studio()


def vocabulary_of(movies):
    catalog = Catalog.of(movies)
    return fit_vocabulary(catalog, list(catalog))[0]


def dense(features, size):
    return np.array([np.bincount(*features.row(row), minlength=size) for row in range(len(features))])


def answers(model, rows):
    viewer, rows = viewer_of(model, "u000"), np.int32(rows)
    parts = *recommend(model, viewer, 200), *predict(model, viewer, rows), *similar_movies(model, 0, 200, None)
    return [part.tolist() for part in (*parts, model.vectors(rows)) if isinstance(part, np.ndarray)]


@pytest.mark.parametrize(
    ("value", "reading"),
    [
        (lambda at: float(80 + at % 40), "number"),
        (lambda at: at * 1.37, "number"),
        (lambda at: f"{1900 + at}-05-01", "number"),
        (lambda at: at % 2 == 0, "labels"),
        (lambda at: f"Director {at % 50}", "labels"),
        (lambda at: (f"actor {at}", f"actor {at // 2}"), "labels"),
        (lambda at: f"Someone goes to place {at}", "words"),
        (lambda at: f"第{at}の物語", "words"),
        (lambda at: float(7 * at), None),
        (lambda at: f"tt{at:07}", None),
        (lambda at: f"https://images.example/posters/of/every/film/in/the/catalog/{at % 60}.jpg", None),
    ],
)
def test_an_attribute_is_read_by_its_kind_and_statistics(value, reading):
    vocabulary = vocabulary_of([Movie(str(at), "A", attributes={"any": value(at)}) for at in range(100)])
    assert {attribute.name: attribute.reading for attribute in reversed(vocabulary.attributes)}.get("any") == reading


def test_many_flags_do_not_drown_out_the_genres():
    flags = [{f"flag{bit}": bool(at >> bit % 6 & 1) for bit in range(40)} for at in range(64)]
    attributes = vocabulary_of(
        [Movie(str(at), "A", None, ("Drama",), attributes=own) for at, own in enumerate(flags)]
    ).attributes
    weights = {attribute.name: attribute.weight for attribute in attributes}
    assert sum(weights[name] for name in flags[0]) < 1.5 * weights["genres"]


def test_nearer_numbers_are_more_alike():
    vocabulary = vocabulary_of([Movie(str(year), year=year) for year in range(1920, 2020)])
    table = dense(
        vocabulary.vectors([Movie("x", year=year) for year in (1990, 1992, 2005, 1930, 2100, 2019)]),
        len(vocabulary.tokens),
    )
    assert (np.diff(table[:4] @ table[0]) < 0).all()
    assert table[4] == pytest.approx(table[5])


@pytest.mark.parametrize(
    ("first", "sequel"),
    [
        ("Godfather, The", "The Godfather: Part II"),
        ("Rocky", "Rocky IV"),
        ("Kill Bill", "Kill Bill Vol. 2"),
        ("Seven (a.k.a. Se7en)", "Seven 2"),
        ("Harry Potter and the Goblet of Fire", "Harry Potter and the Order of the Phoenix"),
    ],
)
def test_a_sequel_shares_the_stem_of_a_title(first, sequel):
    vocabulary = vocabulary_of([Movie("a", first), Movie("b", "Rocky Road"), Movie("c", "Harry and Sally")])
    features = vocabulary.vectors([Movie("x", first), Movie("y", sequel)])
    (own,), (other,) = (codes[vocabulary.are("stem", codes)] for codes, _ in map(features.row, (0, 1)))
    assert own == other


def test_profiles_are_kernel_ridge_regression(model):
    content, watched = model.content, model.content.watchers > 0
    table, factors = (
        dense(model.details.vectors, len(model.details.vocabulary.tokens)),
        model.rating_model.factors.movies.means[watched],
    )
    kernel, mean = (table @ table[watched].T) ** 2, factors.mean(axis=0)
    expected = mean + kernel @ np.linalg.solve(kernel[watched] + 0.05 * np.eye(watched.sum()), factors - mean)
    assert content.forecasts[:, : len(mean)] == pytest.approx(expected, abs=0.002)


def test_a_movie_added_live_has_the_profile_that_the_build_gave_its_twin(model):
    row, twin = len(model.data.movies), model.data.movies.row("oldWestern1")
    profiles = model.with_movies({row: model.data.catalog.movie(twin)}).content.forecasts_of(np.int32([row, twin]))
    assert profiles[0].any()
    assert profiles[0].tolist() == profiles[1].tolist()


EDIT = st.tuples(
    st.integers(119, 131), st.sampled_from(GENRES), st.sampled_from([1995, THIS_YEAR, None]), st.booleans()
)


@settings(max_examples=15)
@given(st.lists(EDIT, max_size=10))
def test_edits_one_by_one_equal_the_last_ones_at_once_and_leave_earlier_models_alone(model, edits):
    steps, last, rows = [model], {}, range(115, 133)
    said = [answers(model, rows)]
    for row, genre, year, sequel in edits:
        last[row] = film("x", genre, 0, year, "Night Shift 3" if sequel else "Other")
        steps[-1].with_movies({row: film("a branch", "Romance", 1)} if sequel else {})
        steps.append(steps[-1].with_movies({row: last[row]}))
        said.append(answers(steps[-1], rows))
    assert said[-1] == answers(model.with_movies(last), rows)
    steps[len(steps) // 2].with_movies({125: film("another branch", "Western", 1)})
    assert said == [answers(step, rows) for step in steps]


def test_values_of_an_unexpected_kind_or_name_do_no_harm(model):
    odd = {"directors": 3.5, "plot": ("a", "b"), "external_id": "x", "unheard of": True}
    edited = model.with_movies({128: Movie("x", "?" * 500, -5, ("Horror",), attributes=odd), 129: Movie("y")})
    assert all(np.isfinite(part).all() for part in answers(edited, [128, 129]))


def test_a_saved_model_answers_and_takes_edits_alike(model, tmp_path):
    loaded, edit = serializing.load(serializing.Writer(tmp_path).save(model), tmp_path), {128: film("x", "Horror", 0)}
    assert answers(loaded.with_movies(edit), [0, 128]) == answers(model.with_movies(edit), [0, 128])


@pytest.mark.parametrize(
    "movies",
    [
        pytest.param([Movie("x"), Movie("y")], id="ids alone"),
        pytest.param([Movie("x", "X")], id="one title"),
        pytest.param([Movie("x"), Movie("z", "Z", 2000, ("Drama",))], id="details only of the unrated"),
        pytest.param([Movie(name, "Same", 2000, ("Drama",)) for name in "xyz"], id="all alike"),
    ],
)
def test_odd_catalogs_build_and_answer(movies):
    odd = fit_model(dataset("u000,x,5 b,x,3 b,y,4", movies), FitOptions(SpaceName.LEARNED)).model
    edited = odd.with_movies({len(odd.data.movies): Movie("w", "Same 2", 2030, ("Drama",))})
    assert all(np.isfinite(part).all() for part in answers(edited, range(4)))


def test_attributes_that_say_nothing_of_the_audience_count_for_nothing():
    rng, regions = np.random.default_rng(0), ["DE", "FR", "US", "JP"]

    def licensed(movie):
        terms = {"regions": tuple(rng.choice(regions, 2, replace=False).tolist()), "fee": float(rng.uniform(1, 9))}
        return movie._replace(attributes=movie.attributes | terms)

    movies = list(map(licensed, RATED))
    model = fit_model(dataset(studio_ratings(), movies), FitOptions(SpaceName.COSINE)).model
    names = {attribute.name for attribute in model.details.vocabulary.attributes}
    assert "directors" in names
    assert not names & {"regions", "fee"}
    row = model.data.movies.row(movies[5].id)
    edited = model.with_movies({row: licensed(movies[5])})
    assert similar_movies(edited, row, 20).movies.tolist() == similar_movies(model, row, 20).movies.tolist()

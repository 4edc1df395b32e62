import pytest

from reelkin.catalog.columns import Catalog
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import Movie
from reelkin.catalog.recognition import Film, recognize

MOVIES = {
    "postman": ("Postman, The (Postino, Il)", 1994),
    "seven": ("Seven (a.k.a. Se7en)", 1995),
    "amelie": ("Amelie (Fabuleux destin d'Amélie Poulain, Le)", 2001),
    "godfather 2": ("Godfather: Part II, The", 1974),
    "hope": ("Star Wars: Episode IV - A New Hope", 1977),
    "brian": ("Monty Python's Life of Brian", 1979),
    "ice age 2": ("Ice Age 2: The Meltdown", 2006),
    "old grit": ("True Grit", 1969),
    "new grit": ("True Grit", 2010),
    "dune": ("Dune", 1984),
    "frozen": ("Frozen", 2013),
    "emma": ("Emma", 1996),
    "other emma": ("Emma", 1996),
    "bill 1": ("Kill Bill: Vol. 1", 2003),
    "saga 1": ("Saga (Part 1)", 2000),
    "epic 2": ("Epic: Part 2", 2000),
    "undated": ("Solaris", None),
}


def found(catalog, *films):
    rows = recognize(catalog, films)
    return [catalog.id(rows[film]) if film in rows else None for film in films]


@pytest.fixture(scope="module")
def catalog():
    return LiveCatalog(Catalog.of(Movie(movie, *details) for movie, details in MOVIES.items()))


@pytest.mark.parametrize(
    ("title", "year", "expected"),
    [
        ("The Postman", 1994, "postman"),
        ("Il Postino", 1995, "postman"),
        ("Se7en", 1995, "seven"),
        ("Amélie", 2001, "amelie"),
        ("The Godfather Part 2", 1974, "godfather 2"),
        ("Star Wars", 1977, "hope"),
        ("Life of Brian", 1979, "brian"),
        ("Ice Age: The Meltdown", 2006, "ice age 2"),
        ("True Grit", 1969, "old grit"),
        ("True Grit", 2011, "new grit"),
        ("The Postman", 1997, None),
        ("Dune", 2021, None),
        ("Dune", None, None),
        ("Solaris", 2002, None),
        ("The Frozen", 2012, None),
        ("Emma", 1996, None),
        ("The Godfather Part III", 1974, None),
        ("Kill Bill: Vol. 2", 2003, None),
        ("Saga (Part 2)", 2000, None),
        ("Another Saga (Part 1)", 2000, None),
        ("Epic", 2000, None),
        ("?", 1996, None),
    ],
)
def test_a_film_is_known_by_title_and_year_unless_there_is_doubt(catalog, title, year, expected):
    assert found(catalog, Film(title, year)) == [expected]


def test_of_two_films_that_fit_one_movie_the_closer_has_it(catalog):
    assert found(catalog, Film("Frozen", 2012), Film("Frozen", 2013)) == [None, "frozen"]


@pytest.mark.parametrize(
    "movie",
    [
        *(
            Movie("1", "Heat", 1995, attributes={name: value})
            for name, value in [("imdb_id", "tt0113277"), ("imdbId", "0113277"), ("imdbId", 113277.0)]
        ),
        Movie("tt0113277", "Heat", 1995),
    ],
)
def test_imdbs_id_settles_it_where_both_sides_have_one(movie):
    catalog = LiveCatalog(Catalog.of([movie, Movie("2", "Fargo", 1996)]))
    assert found(catalog, Film("Fuego contra fuego", None, imdb=113277)) == [movie.id]
    assert found(catalog, Film("Heat", 1995, imdb=42), Film("Fargo", 1996, imdb=116282)) == [None, "2"]
    assert found(catalog, Film("Fargo", 1996, imdb=7, is_movie=False)) == [None]

import numpy as np
import pytest

from reelkin.catalog.columns import Catalog
from reelkin.catalog.filters import NO_FILTERS, Filters
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import Movie

MATRIX, RELOADED = "Matrix, The", "Matrix Reloaded, The"
GODFATHER, GODFATHER_2 = "Godfather, The", "Godfather: Part II, The"
HOPE, EMPIRE = "Star Wars: Episode IV - A New Hope", "Star Wars: Episode V - The Empire Strikes Back"
YEARS = {  # the most popular first
    RELOADED: 2003,
    MATRIX: 1999,
    HOPE: 1977,
    EMPIRE: 1980,
    GODFATHER_2: 1974,
    GODFATHER: 1972,
    **dict.fromkeys(["Spider-Man 2", "Spider-Man", "X-Men", "Rocky", "Rocky III", "Rocky II", "Twelve Monkeys"]),
    **dict.fromkeys(["Léon", "Schindler's List", "L.A. Story", "Tom & Jerry", "Ødipus Straße", "千と千尋の神隠し"]),
    **dict.fromkeys(["Batman Returns", "Heathers", "Red Heat", "Heat", "Meat", "Seven (a.k.a. Se7en)", "Thelma"]),
}


@pytest.fixture(params=["built", "added live"])
def catalog(request):
    movies = [Movie(f"{at:02}", title, year) for at, (title, year) in enumerate(YEARS.items())]
    if request.param == "built":
        return LiveCatalog(Catalog.of(movies))
    live = LiveCatalog(Catalog.of([]))
    live.apply({movie.id: {"title": movie.title, "year": movie.year} for movie in movies})
    return live


def search(catalog, query, filters=NO_FILTERS):
    appeal = np.arange(len(YEARS), 0, -1, np.float32)
    return [catalog.movie(row).title for row in catalog.search(query, 10, filters, appeal).movies.tolist()]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("The Matrix", [MATRIX, RELOADED]),
        ("MATRIX, THE", [MATRIX, RELOADED]),
        ("reloaded matr", [RELOADED]),
        ("matrix 1999", [MATRIX]),
        ("matrix 20", [RELOADED]),
        ("matrix 2", []),
        ("heat", ["Heat", "Red Heat", "Heathers"]),
        ("leon", ["Léon"]),
        ("schindlers", ["Schindler's List"]),
        ("la story", ["L.A. Story"]),
        ("tom and jerry", ["Tom & Jerry"]),
        ("odipus strasse", ["Ødipus Straße"]),
        ("神隠", ["千と千尋の神隠し"]),
        ("se7en", ["Seven (a.k.a. Se7en)"]),
        ("spiderman", ["Spider-Man", "Spider-Man 2"]),
        ("spiderman ii", ["Spider-Man 2"]),
        ("xmen", ["X-Men"]),
        ("bat man", ["Batman Returns"]),
        ("rocky 2", ["Rocky II"]),
        ("star wars 4", [HOPE]),
        ("starwars 5", [EMPIRE]),
        ("12 monkeys", ["Twelve Monkeys"]),
        ("godfater", [GODFATHER, GODFATHER_2]),
        ("the godfahter 2", [GODFATHER_2]),
        ("spidermna", ["Spider-Man", "Spider-Man 2"]),
        ("emprie stirkes", [EMPIRE]),
        ("red meat", ["Red Heat"]),
        ("the", [MATRIX, GODFATHER, RELOADED, EMPIRE, GODFATHER_2, "Thelma"]),
        ("matrix canyon", []),
        ("matrix 1998", []),
        (".*%", []),
    ],
)
def test_search_forgives_and_puts_closer_titles_before_more_popular_ones(catalog, query, expected):
    assert search(catalog, query) == expected


def test_search_follows_edits_and_filters(catalog):
    assert search(catalog, "matrix", Filters(year_to=2000)) == [MATRIX]
    catalog.apply({"01": {"title": "Renamed"}, "new": {"title": "Matrix Again"}})
    assert (search(catalog, "matrix"), search(catalog, "renamd")) == ([RELOADED, "Matrix Again"], ["Renamed"])
    catalog.apply({"00": {"hidden": True}, "new": {"title": None}})
    assert search(catalog, "matrix") == []

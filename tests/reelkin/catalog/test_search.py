from dataclasses import replace

import pytest

from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.catalog.columns import Catalog
from reelkin.catalog.filters import NO_FILTERS, Filters
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import Movie
from reelkin.catalog.recognition import Film, recognize
from reelkin.models.names import SpaceName
from reelkin.recommend.search import Search
from tests.support.tables import dataset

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


class Site:
    """Its movies are the less watched the later they stand."""

    def __init__(self, movies, how, users=None, **options):
        rows = [
            (f"u{user}", movie.id, 4.0) for user in range(len(movies))[-(users or 0) :] for movie in movies[: user + 1]
        ]
        data = dataset(rows)
        built = Catalog.of(movies if how == "built" else [], data.movies, **options)
        self.model = fit_model(replace(data, catalog=built), FitOptions(SpaceName.COSINE)).model
        self.catalog = LiveCatalog(built)
        if how != "built":
            fields = ("title", "year", "genres", "attributes")
            self.apply({movie.id: {name: getattr(movie, name) for name in fields} for movie in movies})

    def apply(self, patches):
        self.model = self.model.with_movies(self.catalog.apply(patches))

    def matched(self, query, filters=NO_FILTERS, visible=None):
        found = Search(self.model, self.catalog, query, filters, visible)
        return {self.catalog.movie(row).title: found.matched(row) for row in found.top(10).movies.tolist()}


@pytest.fixture(params=["built", "added live"])
def catalog(request):
    return Site([Movie(f"{at:02}", title, year) for at, (title, year) in enumerate(YEARS.items())], request.param)


def search(site, *arguments, **options):
    return list(site.matched(*arguments, **options))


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
        ("teh matrix", [MATRIX, RELOADED]),
        ("tom nd jerry", ["Tom & Jerry"]),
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


def film(title, year, genres, cast, keywords="", **others):
    lists = {"cast": tuple(cast.split("|")), "keywords": tuple(filter(None, keywords.split("|")))}
    return Movie(title, title, year, tuple(genres.split()), attributes=lists | others)


PLOT = "A gardener who has never left her village travels to the coast to bury a stubborn old friend."
FILMS = [
    film("Salt Road", 1998, "War", "Tom Hanks|Tom Berg", imdb_id="tt0120815", regions=("Narnia",)),
    film("Paper Kite", 1988, "Comedy", "Tom Hanks", "time travel|paradox", country="USA"),
    film("Fast Lane", 1986, "War", "Tom Cruz|Michael Fox", "walking cane|travel agent|time bomb"),
    film("Winter Garden", 1995, "Comedy", "Michael Caine", country="France", original_title="Le Jardin d'hiver"),
    film("Last Coast", 2004, "Comedy", "Hank Moss", country="France", plot=PLOT),
    film("Tarnation", 2003, "Drama", "Ann Lee", "time travel|paradox"),
    film("Again", 2010, "Drama", "Quentin Tarantino", "paradox"),
]


@pytest.fixture(params=["built", "added live"])
def detailed(request):
    return Site(FILMS, request.param, filter_only=["regions"])


def test_one_box_finds_a_film_by_anything_and_says_by_what(detailed):
    hanks, caine = [("cast", "Tom Hanks")], [("cast", "Michael Caine")]
    for query in ("tom hanks", "Hanks, Tom", "tom haks", "tomhanks", "tom hanks movies"):
        assert detailed.matched(query) == {"Salt Road": hanks, "Paper Kite": hanks}, query
    assert search(detailed, "tom h") == ["Salt Road", "Paper Kite"]
    assert search(detailed, "the last c")[0] == search(detailed, "last cost")[0] == "Last Coast"
    assert search(detailed, "tarantino") == ["Again"]
    assert detailed.matched("michael cane")["Winter Garden"] == caine
    assert detailed.matched("hanks war") == {"Salt Road": [("genres", "War"), *hanks]}
    french = [("year", 1995), ("genres", "Comedy"), ("country", "France")]
    assert sorted(detailed.matched("french comedy 1990s")["Winter Garden"]) == sorted(french)
    assert search(detailed, "french comedy 90s") == search(detailed, "le jardin d'hiv") == ["Winter Garden"]
    assert detailed.matched("gardeners travelling")["Last Coast"] == [("plot", PLOT)]
    assert detailed.matched("https://www.imdb.com/title/tt0120815/") == {"Salt Road": [("imdb_id", "tt0120815")]}
    assert search(detailed, "time travel")[0] == "Paper Kite"


def test_a_topic_also_finds_what_its_best_matches_have_in_common():
    films = [film(f"Trip {at}", 2000, "", f"Actor{at}", "time travel|paradox|wormhole") for at in range(5)]
    site = Site([*films, film("Loop", 2001, "", "Ann Lee", "paradox|wormhole"), FILMS[4]], "built", users=2)
    assert site.matched("time travel")["Loop"] in ([("keywords", "paradox")], [("keywords", "wormhole")])
    assert "Last Coast" not in site.matched("time travel")


def test_nothing_is_found_by_what_the_caller_may_not_see_or_what_is_only_for_filters(detailed):
    for query in ("hanks", "tom hansk", "paradox", "tt0120815", "le jardin d'hiver", "stubborn"):
        assert search(detailed, query, visible=["country"]) == [], query
    assert search(detailed, "narnia") == []


def test_search_follows_edits_of_attributes(detailed):
    for cast in ("Meg Ryan", "Ida Lupino"):
        detailed.apply({"Salt Road": {"attributes": {"cast": [cast], "studio": "Aardman", "regions": ["Oz"]}}})
    found = {query: search(detailed, query) for query in ("tom hanks", "meg ryan", "lupin", "ardman", "oz")}
    assert list(found.values()) == [["Paper Kite"], [], ["Salt Road"], ["Salt Road"], []]


def test_an_import_finds_a_film_by_its_original_title(detailed):
    films = [Film("Le Jardin d'hiver", 1995), Film("Michael Caine", 1995)]
    assert recognize(detailed.catalog, films) == {films[0]: detailed.catalog.row("Winter Garden")}

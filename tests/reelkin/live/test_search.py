import pytest

from reelkin.catalog.live import NO_FILTERS, Filters, Movies

TITLES = [
    "Léon",
    "Schindler's List",
    "L.A. Story",
    "Spider-Man 2",
    "Tom & Jerry",
    "Ødipus Straße",
    "千と千尋の神隠し",
]


@pytest.fixture(scope="module")
def movies(built):
    return Movies(built.folder.load_current().model).with_patches({title: {"title": title} for title in TITLES})


def search(movies, query, filters=NO_FILTERS):
    return [movies.details[row].id for row in movies.search(query, 10, filters).movies]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("The Matrix", ["space0", "space1"]),
        ("MATRIX, THE", ["space0", "space1"]),
        ("reloaded matr", ["space1"]),
        ("matrix 2003", ["space1"]),
        ("les miserables", ["western0"]),
        ("nobody saw", ["unrated"]),
        ("leon", ["Léon"]),
        ("schindlers", ["Schindler's List"]),
        ("la story", ["L.A. Story"]),
        ("spider man", ["Spider-Man 2"]),
        ("tom and jerry", ["Tom & Jerry"]),
        ("odipus strasse", ["Ødipus Straße"]),
        ("神隠", ["千と千尋の神隠し"]),
        ("matrix canyon", []),
        (".*%", []),
    ],
)
def test_search_ignores_case_accents_punctuation_and_word_order(movies, query, expected):
    assert search(movies, query) == expected


def test_the_whole_title_beats_a_more_popular_movie_and_a_word_beats_its_beginning(movies):
    changed = movies.with_patches({"exact": {"title": "Reloaded"}, "space2": {"title": "Reloadedness"}})
    assert search(changed, "reloaded") == ["exact", "space1", "space2"]


def test_search_follows_changes_and_filters_and_leaves_the_earlier_catalog_alone(movies):
    changed = movies.with_patches({"space0": {"title": "Renamed"}})
    assert (search(changed, "matrix"), search(changed, "renamed")) == (["space1"], ["space0"])
    assert search(movies, "matrix", Filters(year_to=2000)) == ["space0"]

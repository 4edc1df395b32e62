"""A catalog's further columns, its key, and what it lets lists hold."""

import polars as pl
import pytest

from offline.dataset.summary import fingerprint
from reelkin.catalog.movie import Movie

RATINGS = "user,movie\na,1\na,2\nb,1\n"


def values(folder, cells, name="extra"):
    frame = pl.DataFrame({"movie": range(1, len(cells) + 1), "title": "A Film", name: cells})
    folder.write("movies.csv", frame.write_csv())
    return [movie.attributes.get(name) for movie in folder.movies(RATINGS)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["90", " 7.5 ", "", "NA", "6,5"], [90, 7.5, None, None, 6.5]),
        (["true", "F", "NULL"], [True, False, None]),
        (["DE|AT", "US", ""], [("DE", "AT"), ("US",), None]),
        (['["DE", "a, b"]', "[]", "['US']"], [("DE", "a, b"), None, ("US",)]),
        (['{DE,"a, \\"b\\"",NULL}', "{}"], [("DE", 'a, "b"'), None]),
        (["[{'id': 1, 'name': \"Ann's\"}]", ""], [("Ann's",), None]),
        (["1,500,000", "250,000"], [1_500_000, 250_000]),
        (["no", "no", "en"], ["no", "no", "en"]),
        (["NA", "DE"], ["NA", "DE"]),
        (["0114709", "1375666"], ["0114709", "1375666"]),
        (["12", "15", "18", "PG"], ["12", "15", "18", "PG"]),
        (["[REC]", '{"a": 1}'], ["[REC]", '{"a": 1}']),
        (["word " * 40 + "| end", "word " * 40 + "end"], ["word " * 40 + "| end", "word " * 40 + "end"]),
    ],
)
def test_a_column_has_the_kind_of_its_values(folder, cells, expected):
    assert values(folder, cells) == expected


def test_typed_columns_keep_their_kinds(folder):
    row = {"movie": 1, "tags": ["a|b"], "kids": False, "runtime": 90, "line": "x", "from": "2024-01-31"}
    frame = pl.DataFrame([row, {"movie": 2}])
    frame.with_columns(pl.col("from").str.to_date()).write_parquet(folder.path / "mine.parquet")
    for path in (folder.path / "mine.parquet", folder.write("mine.json", frame.write_json())):
        assert {"movie": 1, **folder.movies(RATINGS, "--movies", path)[0].attributes} == row | {"tags": ("a|b",)}


def test_a_bad_cell_costs_that_cell(folder):
    folder.write("movies.csv", "item_id,genre,year,runtime\n1,War,soon,90\n2,War,1996,long\n3,War,1997,80\n")
    assert folder.movies(RATINGS)[:2] == [
        Movie("1", None, None, ("War",), attributes={"runtime": 90}),
        Movie("2", None, 1996, ("War",)),
    ]
    assert folder.summary(RATINGS)["Bad cells"] == "1 in 'year', left empty\n1 in 'runtime', left empty"


@pytest.mark.parametrize(
    "catalog",
    [
        "tmdb_id,movie,title\n2,1,First\n1,2,Second\n",
        "id,tmdb_id,title\n2,1,First\n9,2,Second\n",
        "movie_id,studio_id,anime_id,name\n8,1,1,First\n9,1,2,Second\n7,2,3,Third\n",
    ],
)
def test_the_key_is_the_column_that_meets_the_rated_ids(folder, catalog):
    folder.write("movies.csv", catalog)
    assert [(movie.id, movie.title) for movie in folder.movies(RATINGS)[:2]] == [("1", "First"), ("2", "Second")]


def test_the_ratings_may_name_movies_by_title(folder):
    folder.write("movies.csv", "title,genres\nHeat,Crime\n")
    assert folder.movies("user,title\na,Heat\n") == [Movie("Heat", "Heat", None, ("Crime",))]


def test_a_catalog_may_be_just_ids(folder):
    folder.write("movies.csv", "movie\n1\n2\n")
    assert folder.movies(RATINGS) == [Movie("1"), Movie("2")]


def test_an_order_is_obeyed_and_can_name_attributes(folder):
    folder.write("movies.csv", "id,title,name,secret,runtime\n1,film,First,x,90\n")
    movies = folder.movies(RATINGS, "--catalog-columns", "movie,type,title,-")
    assert movies == [Movie("1", "First", attributes={"type": "film", "runtime": 90})]


def test_a_catalog_with_no_header_and_another_order_is_refused(folder):
    folder.write("movies.csv", "1,tt01,en,First\n2,tt02,en,Second\n")
    assert "--catalog-columns" in folder.refusal(RATINGS)


def test_a_quote_in_unquoted_tab_separated_text_is_part_of_its_title(folder):
    titles = ['"Lantern Night', '"Slim" Rides On', 'Twelve Inches, 12"']
    folder.write("movies.tsv", "id\ttitle\tyear\n" + "".join(f"{at}\t{t}\t\\N\n" for at, t in enumerate(titles, 1)))
    assert [movie.title for movie in folder.movies(RATINGS)] == titles


def test_recboles_files(folder):
    folder.write("set/a.inter", "user_id:token\titem_id:token\na\t1\n")
    folder.write(
        "set/a.item", "item_id:token\ttitle:token_seq\tclass:token_seq\ttags:token_seq\n1\tA B\tWar Crime\tx y"
    )
    assert folder.movies(folder.path / "set") == [
        Movie("1", "A B", None, ("War", "Crime"), False, {"tags": ("x", "y")})
    ]


def test_links_add_imdb_and_tmdb_ids(folder):
    folder.write("movies.csv", "movieId,title\n1,First\n2,Second\n3,Third\n")
    folder.write("links.csv", "movieId,imdbId,tmdbId\n2,114709,\n1,0000012,862\n")
    attributes = [movie.attributes for movie in folder.movies(RATINGS)]
    assert attributes == [{"imdb_id": "tt0000012", "tmdb_id": 862}, {"imdb_id": "tt0114709"}, {}]


def test_the_catalog_says_what_may_be_shown(folder):
    def shown(*options):
        catalog = folder.read(RATINGS, *options).data.catalog
        return [movie for movie, is_shown in zip(catalog.ids, catalog.shown, strict=True) if is_shown]

    assert shown() == ["1", "2"]
    folder.write("movies.csv", "movie,title\n1,First\n3,Unrated\n")
    assert shown() == ["1", "3"]
    assert shown("--uncatalogued", "show") == ["1", "2", "3"]
    folder.write("movies.csv", "movie,title\n3,Unrated\n")
    assert "lacks 2 of the 2 rated movies, so the ids probably differ" in folder.refusal(RATINGS)
    assert shown("--uncatalogued", "hide") == ["3"]


def test_the_fingerprint_follows_the_data(folder):
    fingerprints = [fingerprint(folder.read(content).data) for content in (RATINGS, RATINGS + "b,2\n")]
    for runtime in (90, 91):
        folder.write("movies.csv", f"movie,runtime\n1,{runtime}\n")
        fingerprints.append(fingerprint(folder.read(RATINGS).data))
    assert len(set(fingerprints)) == 4
    assert fingerprint(folder.read(RATINGS.replace(",", ";")).data) == fingerprints[-1]

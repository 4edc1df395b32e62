"""Titles, and the layouts of the public data sets."""

import zipfile

import polars as pl
import pytest

from offline.dataset.summary import fingerprint
from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.catalog.movie import Movie
from tests.support.tables import saved

MOVIES = [
    Movie("1", "Misérables, Les", 1995, ("Drama", "War")),
    Movie("2", "2001: A Space Odyssey", 1968, ("Sci-Fi",)),
    Movie("3", "1917", 2019),
]
FRAME = pl.DataFrame([movie[:4] for movie in MOVIES], ["id", "Name", "Release Year", "genre"], orient="row")
FLAT = FRAME.with_columns(pl.col("genre").list.join(", "))
CSV = (
    'movieId,title,genres\n1,"Misérables, Les (1995)",Drama|War\n2,2001: A Space Odyssey (1968) ,Sci-Fi\n'
    "3,1917 (2019),(no genres listed)\n"
)


def flagged(movie, *places):
    flags = "|".join("1" if place in places else "0" for place in range(19))
    return f"{movie.id}|{movie.title} ({movie.year})|01-Jan-1999||http://example.org/|{flags}\n"


FORMS = {
    "MovieLens CSV": CSV,
    "no header": CSV.split("\n", 1)[1],
    "Windows-1252": CSV.encode("cp1252"),
    "UTF-16": CSV.encode("utf-16"),
    "accents as separate characters": CSV.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
    "double colons": "".join(f"{m.id}::{m.title} ({m.year})::{'|'.join(m.genres)}\n" for m in MOVIES).encode("latin-1"),
    "genre flags": "".join([flagged(MOVIES[0], 8, 17), flagged(MOVIES[1], 15), flagged(MOVIES[2], 0)]).encode(
        "latin-1"
    ),
    "semicolons below a title": "Our films\n\n" + FLAT.write_csv(separator=";"),
    "a year column and no header": FLAT.write_csv(include_header=False),
    "release dates": FLAT.with_columns(pl.date("Release Year", 5, 1).alias("Release Year")).write_csv(),
    "floats": FLAT.cast({"id": pl.Float64, "Release Year": pl.Float64}).write_csv(),
    "JSON Lines": FRAME.write_ndjson(),
    "Parquet": saved(FRAME.write_parquet),
    "xlsx": saved(FLAT.cast({"id": pl.Int64}).write_excel),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_catalog(folder, form):
    assert list(folder.read("a,1,5\n", "--movies", folder.write("mine", FORMS[form])).data.catalog) == MOVIES


def test_an_unknown_header_takes_an_order(folder):
    movies = folder.write("filme.csv", "Jahr,Nummer,Titel\n1995,1,Heat\n")
    assert "--catalog-columns" in folder.refusal("a,1,5\n", "--movies", movies)
    reading = folder.read("a,1,5\n", "--movies", movies, "--catalog-columns", "year,movie,title")
    assert list(reading.data.catalog) == [Movie("1", "Heat", 1995)]


@pytest.mark.parametrize(
    ("row", "cause"), [("1,Red, White,1999", "it has 4 fields"), (",Heat,1995", "the movie is empty")]
)
def test_a_bad_row_is_named(folder, row, cause):
    folder.write("movies.csv", f"movie,title,year\n{row}\n")
    assert f"movies.csv, line 2: {cause}" in folder.refusal("a,1,5\n")


@pytest.mark.parametrize("path", ["", "combined_data_1.txt", "training_set"])
def test_the_netflix_layouts(folder, path):
    first, second = "1:\n7,3,2005-09-06\n8,5,2005-09-07\n", "2:\n7,4,2005-09-08\n"
    folder.write("combined_data_1.txt", first + second)
    folder.write("training_set/mv_0000001.txt", first)
    folder.write("training_set/mv_0000002.txt", second)
    folder.write("probe.txt", "1:\n7\n")
    folder.write("movie_titles.csv", "1,2003,Café\n2,NULL,Red, White, Gone\n".encode("latin-1"))
    assert [row[:3] for row in folder.rows(folder.path / path)] == [("7", "1", 3), ("7", "2", 4), ("8", "1", 5)]
    catalog = folder.read(folder.path / path).data.catalog
    assert list(catalog) == [Movie("1", "Café", 2003), Movie("2", "Red, White, Gone")]


def test_a_netflix_movie_carries_over_a_long_file(folder, small_blocks):
    content = "1:\n" + "".join(f"{user},3,2005-09-06\n" for user in range(250)) + "2:\n5,1,2005-09-06\n"
    assert folder.read(content).data.ratings.watch_counts().tolist() == [250, 1]


def test_a_releases_other_files_are_not_read_as_ratings(folder):
    files = {
        "ratings.dat": "1::1::5::838985046\n",
        "movies.dat": "1::Heat (1995)::Crime\n",
        "tags.dat": "1::1::tense::838985046\n",
        "split_ratings.sh": "#!/bin/sh\n",
        "genome-scores.csv": "movieId,tagId,relevance\n",
    }
    with zipfile.ZipFile(path := folder.path / "release.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(f"ml-10M100K/{name}", content)
            folder.write(f"unpacked/{name}", content)
    assert folder.rows(path) == folder.rows(folder.path / "unpacked") == [("1", "1", 5, 838985046)]
    assert fingerprint(folder.read(path).data) == fingerprint(folder.read(folder.path / "unpacked").data)


@pytest.mark.parametrize(
    ("name", "counts", "movie"),
    [
        ("ml-100k", (100_000, 943, 1682), ("543", "Misérables, Les")),
        ("ml-1m", (1_000_209, 6040, 3706), ("73", "Misérables, Les")),
        ("ml-latest-small", (100_836, 610, 9724), ("73", "Misérables, Les")),
        ("movietweetings", (100_000, 16_554, 10_506), ("1707386", "Les Misérables")),
        ("netflix-sample", (42_813, 38_152, 20), ("6483", "Smokey Joe's Café")),
    ],
)
def test_a_public_archive_reads_as_it_is(real_data, name, counts, movie):
    data = read_data(DataOptions(str(real_data / f"{name}.zip"))).data
    titles = {movie.id: movie.title for movie in data.catalog}
    assert (len(data.ratings), len(data.users), (data.ratings.watch_counts() > 0).sum()) == counts
    assert titles[movie[0]] == movie[1]
    assert all(titles.get(movie_id) for movie_id in data.movies)


@pytest.mark.parametrize("header", ["movie,year", "title,year", "Name,year"])
def test_ids_that_are_titles_serve_as_titles(folder, header):
    ratings = "user,movie_title,rating\na,Heat,5\na,Red Heat,3\n"
    movies = folder.write("mine.csv", f"{header}\nHeat,1995\nRed Heat,1988\n")
    assert folder.movies(ratings, "--movies", movies) == [
        Movie("Heat", "Heat", 1995),
        Movie("Red Heat", "Red Heat", 1988),
    ]
    assert [movie.title for movie in folder.movies(ratings)] == ["Heat", "Red Heat"]


def test_the_column_that_holds_the_rated_ids_is_the_id_unless_it_only_counts_rows(folder):
    movies = folder.write("mine.csv", "rank,id,ref,title\n1,a,70,Heat\n2,b,80,Ran\n")
    assert [movie[:2] for movie in folder.movies("u,70,5\nu,80,4\n", "--movies", movies)] == [
        ("70", "Heat"),
        ("80", "Ran"),
    ]
    assert "the ids probably differ" in folder.refusal("u,1,5\nu,2,4\n", "--movies", movies)


def test_a_hidden_column_hides(folder):
    folder.write("movies.csv", "id,title,Hidden\n1,Heat,1\n2,Ran,false\n3,Up,\n")
    assert folder.movies("a,1,5\n") == [Movie("1", "Heat", hidden=True), Movie("2", "Ran"), Movie("3", "Up")]
    folder.write("movies.csv", "id,title,hidden\n1,Heat,soon\n")
    assert "line 2: hidden is 'soon'" in folder.refusal("a,1,5\n")


def test_an_attribute_can_be_kept_for_filters_alone(folder):
    folder.write("movies.csv", "id,title,regions,cast,age rating\n1,Heat,DE,Al Pacino,R\n")
    catalog = folder.read("a,1,5\n", "--filter-only", "regions", "--filter-only", "age rating").data.catalog
    assert [column.name for column in catalog.descriptive] == ["cast"]
    assert folder.summary("a,1,5\n", "--filter-only", "regoins")["Filter only"] == "'regoins' (not in the catalog)"

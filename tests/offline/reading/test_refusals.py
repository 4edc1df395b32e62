"""Bad input gets one line with the file, the line and the cause."""

import gzip
import io
import zipfile
from types import SimpleNamespace

import polars as pl
import psutil
import pytest

GOOD = 'user,movie,rating,note\na,x,5,"two\nlines"\n\n'
BAD_ROWS = {
    "b,y,good,": "the rating 'good' is not a number",
    "b,y,-inf,": "is not a number",
    "b,y,1e40,": "up to a million",
    ",y,3,": "the user is empty",
    "b, ,3,": "the movie is empty",
    ",,,a note": "the user is empty",
    "..,y,3,": "a URL can't hold it",
    "b\x1b,y,3,": "control character",
    "b" * 129 + ",y,3,": "at most 128 characters",
    "1.23457E+15,y,3,": "lost its last digits",
    "b,y": "it has 2 fields, where the table has 4",
    "b,y,4,5,text": "it has 5 fields, where the table has 4",
    'b,y,"3': "is not a number",
}


@pytest.mark.parametrize(("above", "line"), [(GOOD, 5), ("user,movie,rating,note\na,x,5,\n", 3)])
@pytest.mark.parametrize("row", BAD_ROWS)
def test_a_bad_row_stops_the_reading_or_is_skipped_and_counted(folder, row, above, line):
    content = f'{above}{row}\nc,z,1,"fine"\n'
    message = folder.refusal(content)
    assert f"ratings.csv, line {line}: " in message
    assert BAD_ROWS[row] in message
    assert folder.rows(content, "--skip-bad-rows") == [("a", "x", 5, None), ("c", "z", 1, None)]
    assert folder.summary(content, "--skip-bad-rows")["Skipped rows"].startswith("1; ")


def test_a_bad_line_of_json_is_named(folder):
    content = '{"user": 1, "movie": 2}\n\n{"user": 1,\n[1]\n{"name": "b"}\n'
    assert "line 3: it is not a JSON object" in folder.refusal(content)
    assert folder.summary(content, "--skip-bad-rows")["Skipped rows"].startswith("3; ")


def test_a_bad_row_of_parquet_is_named(folder):
    table = pl.DataFrame({"user": [1, 2], "movie": [1, 2], "rating": [1.0, float("inf")]})
    table.write_parquet(path := folder.path / "ratings.parquet")
    assert "row 2: the rating 'inf'" in folder.refusal(path)
    table.with_columns(rating=pl.duration(hours=2)).write_parquet(path)
    assert "row 1: the rating" in folder.refusal(path)


def test_lines_are_counted_through_a_long_file(folder, small_blocks):
    rows = b"".join(b"%d,%d,4\n" % (number // 50, number % 50) for number in range(500))
    assert "line 501: the user is empty" in folder.refusal(rows + b",x,1\n")
    assert "line 501: the text is not utf-8" in folder.refusal(rows + b"Zo\xeb,x,1\n", "--encoding", "utf-8")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \n\n,,\n", "is empty"),
        ("user,movie,rating\n", "has no rows of ratings"),
        ("a,x,5\nuser,movie,rating\nb,y,4\n", "line 2: the rating 'rating'"),
        ("1:\n5,3,2005-01-01\n,,2005-01-01\n", "line 3: the user is empty"),
        pytest.param("a," * 1000 + "a\n", "has 1,001 columns", id="wide"),
        pytest.param("a,x,5," + "(" * 900_000, "line 1: the timestamp '(((", id="a long cell"),
        ("1\n2\n", "found no movie column"),
        ("user,movie,Rating,rating\na,x,1,2\n", "2 columns named"),
        ('{"user": [1, 2], "movie": [1, 2]}', "holds no list of JSON objects"),
        ('[{"user": {"id": 1, "name": "a"}, "movie": 2}]', "it is nested"),
        ('[{"user": 1, "movie": 2},\n{"user"]', "line 2: it is not JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "ratings.csv"),
        (b"PAR1 and no more", "can't be read as Parquet"),
        (b"PK\x03\x04 and no more", "damaged or cut short"),
        (b"\xd0\xcf\x11\xe0 and no more", "can't be read as a workbook"),
        (gzip.compress(b"a,x,5\n" * 99, mtime=0)[:-9], "damaged or cut short"),
        pytest.param("a,x,5\n" + "b" * 1_000_001 + "\n", "line 2: it has 1 fields", id="long"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(folder, content, cause):
    message = folder.refusal(content)
    assert "ratings.csv" in message
    assert cause in message


def test_a_path_with_no_ratings_is_named(folder):
    assert "gone.csv does not exist" in folder.refusal(folder.path / "gone.csv")
    folder.write("movies.csv", "1,Heat\n")
    assert "holds no ratings file" in folder.refusal(folder.path)


def test_two_data_sets_are_not_mixed(folder):
    for name in ("old", "new"):
        folder.write(f"{name}/ratings.csv", "a,1,5\n")
        folder.write(f"{name}/movies.csv", "1,Heat\n")
    assert "several data sets" in folder.refusal(folder.path)


def test_an_archive_that_unpacks_beyond_the_limit_is_refused(folder):
    rows = b"user,movie,note\n" + (b"a,x," + b"n" * 995 + b"\n") * 72_000
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.csv", rows)
    for content in (buffer.getvalue(), gzip.compress(rows, 6)):
        assert "more than 100 times its size" in folder.refusal(content)


def test_a_file_too_large_for_memory_is_refused_before_its_rows_are_read(folder, monkeypatch, small_blocks):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10_000))
    message = folder.refusal("a,x,5\n" * 1000 + "a bad row\n")
    assert "Reading about 1,001 rows" in message
    assert "fewer rows" in message

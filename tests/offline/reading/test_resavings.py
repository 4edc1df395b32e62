"""The same ratings, saved in another way, are the same data."""

import gzip
import io
import json
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter

from tests.support.tables import saved

ROWS = [
    ("007", "10", 4.5, 1_706_659_200),
    ("007", "11", 3.0, 1_706_745_600),
    ("Zoë", "10", 0.0, 1_700_000_000),
    ("Zoë", "12", None, 1_700_000_060),
]
HEADER = ("userId", "movieId", "rating", "timestamp")
FRAME = pl.DataFrame(ROWS, HEADER, orient="row")


def text(separator=",", header=HEADER, cell=str, end="\n"):
    rows = [header, *ROWS] if header else ROWS
    return "".join(separator.join(cell("" if value is None else value) for value in row) + end for row in rows)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


CLEAN = text()
TYPED = FRAME.with_columns(pl.col("movieId").cast(pl.Float64), pl.from_epoch("timestamp"))
FORMS = {
    "clean": CLEAN,
    "no header": text(header=None),
    "tabs": text("\t"),
    "bars": text("|"),
    "double colons": text("::", header=None),
    "semicolons and decimal commas": text(";").replace(".", ","),
    "the same with no header": text(";", header=None).replace(".", ","),
    "quoted": text(cell=lambda value: f'"{value}"'),
    "quoted decimal commas": text(cell=lambda value: f'"{value}"').replace(".", ","),
    "spaces around values": text(cell=lambda value: f" {value} "),
    "spaces around quotes": text(cell=lambda value: f' "{value}" '),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + text(end="\n\n  \n,,,\n , , , \n"),
    "a title above": "Our ratings, March 5, 2024\nExported,2024-03-01\n\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + text(";"),
    "trailing separators": text(end=",\n"),
    "trailing separators below the header only": ",".join(HEADER) + "\n" + text(header=None, end=",\n"),
    "two exports joined": text() + ",".join(HEADER) + "\n",
    "other names": text(header=("User-ID", "film_id", "Stars (0-5)", "rated_at")),
    "yet other names": text(header=("CUSTOMER ID", "item", "score", "date")),
    "typed names": text("\t", header=("user_id:token", "item_id:token", "rating:float", "timestamp:float")),
    "other columns": FRAME.select(pl.lit('a "good",\nlong one').alias("review"), *HEADER[::-1]).write_csv(),
    "a stray quote in another column": text(header=(*HEADER, "note"), end=',12" disc\n').replace(
        'note,12" disc', "note"
    ),
    "ids that went through floats": TYPED.write_csv(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "BOM and no header": text(header=None).encode("utf-8-sig"),
    "UTF-16": text("\t", end="\r\n").encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "Windows-1252, a byte longer": (CLEAN + "\n").encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"export/data.csv": CLEAN, "__MACOSX/export/._data.csv": "\0"}),
    "JSON Lines": FRAME.write_ndjson(),
    "a JSON array": FRAME.write_json(),
    "a JSON array among other keys": json.dumps({"count": 4, "tags": [], "results": FRAME.to_dicts()}),
    "the same, indented": json.dumps({"results": FRAME.to_dicts()}, indent=2),
    "MongoDB's JSON": "\n".join(
        json.dumps({"user": {"$oid": u}, "movie": m, "rating": r, "at": {"$date": {"$numberLong": f"{t}000"}}})
        for u, m, r, t in ROWS
    ),
    **{f"{word} for no rating": FRAME.write_csv(null_value=word) for word in (r"\N", "NULL", "NA", "NaN")},
    "Parquet with NaN for no rating": saved(
        FRAME.fill_null(float("nan")).with_columns(FRAME["timestamp"]).write_parquet
    ),
    "names that only suggest a role": text(header=("user", "item", "rating_val", "last_watch_dt")),
    "JSON Lines, typed": TYPED.write_ndjson(),
    "JSON Lines without null keys": "\n".join(
        json.dumps({key: value for key, value in row.items() if value is not None}) for row in FRAME.to_dicts()[::-1]
    ),
    "Parquet": saved(FRAME.write_parquet),
    "Parquet, typed": saved(TYPED.write_parquet),
    "Parquet with a zone and decimals": saved(
        TYPED.with_columns(
            pl.col("timestamp").dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"),
            pl.col("rating").cast(pl.Decimal(3, 1)),
            pl.col("userId").cast(pl.Categorical),
            pl.col("movieId").cast(pl.Decimal(10, 2)),
        ).write_parquet
    ),
    "Parquet in a zip": zipped({"ratings.parquet": saved(FRAME.write_parquet)}),
    "xlsx": saved(FRAME.write_excel),
    "xlsx, typed": saved(TYPED.write_excel),
    "xlsx with no header": workbook(Sheet1=ROWS),
    "xlsx with notes and two sheets of ratings": workbook(
        Notes=[["Read me"]], Empty=[], Old=[["Ratings"], [], HEADER, *ROWS[:2], []], New=[HEADER, *ROWS[2:]]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_rows_whatever_the_file_is_named(folder, form):
    assert folder.rows(folder.write("export [1]*.bin", FORMS[form])) == ROWS


@pytest.mark.parametrize("content", ["a 1 5\nb 2 3\n", "user  movie  rating\n  a   1   5 \n  b   2   3\n"])
def test_spaces_separate_columns(folder, content):
    assert folder.rows(content) == [("a", "1", 5, None), ("b", "2", 3, None)]


def test_a_header_is_not_a_rating_and_a_first_rating_is_not_a_header(folder):
    for rows in (
        "a,x,5\nb,y,3\n",
        "a,x\nb,y\n",
        "user1,item1\nuser2,item2\n",
        "a,x,\nb,y,3\n",
        "user,x,1\n",
        "x^,y\n",
        "a::1,x,5\n",
    ):
        header = ",".join(HEADER[: rows.split("\n")[0].count(",") + 1]) + "\n"
        assert folder.rows(rows) == folder.rows(header + rows)
        assert len(folder.rows(rows)) == rows.count("\n")


def test_a_workbooks_error_cell_is_not_a_watch(folder):
    with xlsxwriter.Workbook(path := folder.path / "ratings.xlsx") as book:
        sheet = book.add_worksheet("Mine")
        sheet.write_row(2, 1, HEADER[:3])
        sheet.write_row(3, 1, ["a", "x"])
        sheet.write_formula(3, 3, "=1/0", None, "#DIV/0!")
    assert "sheet 'Mine', row 4: the rating '#DIV/0!'" in folder.refusal(path)


def test_parts_are_read_in_order_whatever_their_format(folder):
    folder.write("parts/part-2.csv.gz", gzip.compress(text().replace("4.5", "1").encode()))
    folder.write("parts/part-10.parquet", saved(FRAME[:1].write_parquet))
    folder.write("parts/part-11.csv", "")
    folder.write("parts/_SUCCESS", "")
    folder.write("parts/README.txt", "About these files")
    assert folder.rows(folder.path / "parts") == ROWS
    assert folder.summary(folder.path / "parts")["Not read"] == "README.txt"


def test_the_summary_says_what_was_understood(folder):
    folder.write("movies.csv", "movieId,title\n10,Heat (1995)\n11,Up\n11,Up (2009)\n")
    day = datetime.fromtimestamp(ROWS[2][3], UTC).date()
    assert folder.summary(text(header=(*HEADER, "device"), end=",\n") + "007,10,1,1000000000,tv\n") == {
        "Data": "ratings.csv",
        "Columns": "user from 'userId', movie from 'movieId', rating from 'rating', timestamp from 'timestamp'; "
        "ignored 'device'",
        "Catalog": "2 movies in movies.csv; 1 replaced by a later row with the same id",
        "Catalog columns": "movie from 'movieId', title from 'title'",
        "Ratings": "4 by 2 users of 3 movies",
        "Scale": "0 to 5; 1 only watched",
        "Dates": f"{day} to 2024-02-01",
        "Not in the catalog": "1 rated movies, such as '12', which no list will hold",
        "Without a title": "0",
        "Repeated pairs": "1; the newest event of each sort holds",
    }

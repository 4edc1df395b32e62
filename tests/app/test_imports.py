import csv
import gzip
import io
import zipfile
from datetime import UTC, datetime

import pytest

from app.importing.exports import read_export
from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.recognition import recognize
from reelkin.data.scale import Scale
from tests.support.site import listed, ok, refusal

MAY, JUNE = (datetime(2024, month, 2, tzinfo=UTC).timestamp() for month in (5, 6))
RATINGS = """Date,Name,Year,Letterboxd URI,Rating
2024-05-02,The Matrix,1999,https://boxd.it/a,4.5
2024-06-02,Les Misérables,1995,https://boxd.it/b,2
2024-06-02,"Lost, and Never Found",1950,https://boxd.it/c,3
"""
RESAVED = """Date;Name;Year;Letterboxd URI;Rating\r
02.05.2024;The Matrix;1999;https://boxd.it/a;4,5\r
02.06.2024;Les Misérables;1995;https://boxd.it/b;2\r
02.06.2024;Lost, and Never Found;1950;https://boxd.it/c;3\r
;;;;\r
"""
DIARY = """Date,Name,Year,Letterboxd URI,Rating,Rewatch,Tags,Watched Date
2024-07-01,The Matrix,1999,,4.5,Yes,,2024-05-02
2024-07-02,The Matrix,1999,,1,,,2020-01-01
2024-07-03,The Matrix,1999,,,Yes,"cinema, imax",2024-07-03
2024-06-02,Les Misérables,1995,,2,,,
2024-07-01,"Lost, and Never Found",1950,,,,,2024-06-30
2024-07-01,"Lost, and Never Found",1950,,,Yes,,2024-07-01
"""
IMDB = """Const,Your Rating,Date Rated,Title,Original Title,URL,Title Type,IMDb Rating,Runtime (mins),Year
tt0133093,9,2024-05-02,Matrix,The Matrix,,Movie,8.7,136,1999
tt0113828,4,2024-06-02,Les Misérables,Les Misérables,,Movie,7.4,175,1995
tt0000001,6,2024-06-02,"Lost, and Never Found",,,Movie,5.0,90,1950
"""
OLD_IMDB = """"position","const","created","modified","description","Title","Title type","You rated","Year"
"1","tt0133093","Thu May  2 00:00:00 2024","","","The Matrix","Feature Film","9","1999"
"2","tt0113828","Sun Jun  2 00:00:00 2024","","","Les Mis&#xE9;rables","Feature Film","4","1995"
"3","tt0000001","Sun Jun  2 00:00:00 2024","","","Lost, and Never Found","Feature Film","6","1950"
"""
FORMS = {
    "ratings": RATINGS.encode(),
    "with a BOM": RATINGS.encode("utf-8-sig"),
    "US dates": RATINGS.replace("2024-05-02", "5/2/2024").replace("2024-06-02", "6/2/24").encode(),
    "semicolons": RESAVED.encode("cp1252"),
    "a line that names the separator": f"sep=;\r\n{RESAVED}".encode(),
    "Unicode text": RESAVED.replace(";", "\t").encode("utf-16"),
    "diary": DIARY.encode(),
    "IMDb": IMDB.encode(),
    "old IMDb": OLD_IMDB.encode(),
}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def undated(*titles):
    return "Date,Name,Year,Letterboxd URI\n" + "".join(f",{title},\n" for title in titles)


def post(client, export, **headers):
    return client.post("/imports", content=export, headers={"Content-Type": "text/csv", **headers})


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_export_gives_the_same_ratings(reader, form):
    assert ok(post(reader, FORMS[form])) == {
        "ratings": [
            {"movie": "space0", "rating": 4.5, "timestamp": MAY},
            {"movie": "western0", "rating": 2, "timestamp": JUNE},
        ],
        "unmatched": [{"title": "Lost, and Never Found", "year": 1950}],
    }


@pytest.mark.parametrize("folder", ["", "letterboxd-ada-2024/"])
def test_letterboxds_whole_archive_gives_the_strongest_word_on_each_film(reader, folder):
    files = {
        "ratings.csv": RATINGS,
        "diary.csv": "Name,Year,Rating,Watched Date\nThe Matrix,1999,1,2025-01-01\nOrbit 1,1981,3,\n",
        "watched.csv": undated("The Matrix,1999", "Orbit 2,1982", "Orbit 3,1983"),
        "likes/films.csv": undated("The Matrix,1999", "Orbit 2,1982"),
        "watchlist.csv": undated("Orbit 3,1983", "Orbit 4,1984"),
        "deleted/diary.csv": undated("Orbit 5,1985"),
        "lists/watchlist.csv": "Letterboxd list export v7",
    }
    ratings = ok(post(reader, zipped({folder + name: text for name, text in files.items()})))["ratings"]
    said = {one["movie"]: one["rating"] or one.get("type") for one in ratings}
    assert said == {"space0": 4.5, "western0": 2, "space3": 3, "space4": "like", "space5": None, "space6": "save"}
    ok(reader.post("/recommendations", json={"ratings": ratings}))


@pytest.mark.parametrize("export", [undated("The Matrix,1999"), "Const,Title,Year\ntt0133093,The Matrix,1999\n"])
def test_a_file_that_is_named_a_watchlist_holds_saves(reader, export):
    reply = ok(reader.post("/imports?filename=Watchlist (1).csv", content=export))
    assert reply["ratings"] == [{"movie": "space0", "rating": None, "timestamp": None, "type": "save"}]


def test_only_a_type_that_is_known_to_be_a_film_is_matched_by_its_title(reader):
    films = ["Movie", "TV Movie", "Fernsehfilm", "Película", "Court-métrage", "Vidéo", "TV Mini Series", "फ़िल्म"]
    others = ["TV Series", "Videospiel", "Fernsehserie", "Épisode télévisé", "Jeu vidéo", "Serie de TV", "テレビ"]
    for kind in films + others:
        export = f"Const,Your Rating,Title,Title Type,Year\ntt9000001,2,The Matrix,{kind},1999\n"
        assert len(ok(post(reader, export))["ratings"]) == (kind in films), kind


def test_what_is_imported_can_be_sent_back_as_a_visitors_history(reader):
    watched = "Date,Name,Year,Letterboxd URI\n2999-01-01,The Matrix,1999,\nsome day,Orbit 3,1983,\n"
    ratings = ok(post(reader, watched))["ratings"]
    assert ratings == [{"movie": movie, "rating": None, "timestamp": None} for movie in ("space0", "space5")]
    assert not {"space0", "space5"} & set(listed(reader.post("/recommendations", json={"ratings": ratings})))


@pytest.mark.parametrize(
    ("scale", "expected"), [((1, 5), [1, 4, 5]), ((0, 10), [1, 8, 10]), ((-9, 9), [-9, 5, 9])], ids=str
)
def test_ratings_are_put_on_the_models_scale(scale, expected):
    export = read_export(b"Name,Year,Rating\nA,1980,0.5\nB,1981,4\nC,1982,5\n")
    assert [export.on_scale(entry.stars, Scale(*scale)) for entry in export.entries] == expected


def test_a_stranger_cannot_find_a_hidden_movie_by_importing_its_title(site):
    with site.client("203.0.113.7", public_reads=True) as client:
        ok(client.put("/movies/space0", json={"hidden": True}))
        assert [len(ok(post(client, RATINGS, **key))["ratings"]) for key in ({}, {"Authorization": ""})] == [2, 1]


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        ("", "no Letterboxd or IMDb export"),
        ("userId,movieId,rating\n1,2,3\n", "no Letterboxd or IMDb export"),
        ("PK\x03\x04...", "ZIP archive is damaged"),
        (zipped({"xl/workbook.xml": ""}), "no Letterboxd export"),
        (zipped({"watched.csv": " " * (5 << 20)}), "at most 4 MB"),
        (zipped({"diary.csv": "Name,Year,Rating\nHeat,1995,9"}), "diary.csv: line 2"),
        ("Const,Title,Year\ntt1,A,1999\n", "no column Your Rating"),
        (RATINGS + "2024-05-02,Heat,1995,,9\n", "line 5: '9' is not a rating from 0.5 to 5"),
        (RATINGS + "2024-05-02,Heat,1995,,nan\n", "line 5: 'nan' is not a rating"),
        (RATINGS + '2024-05-02,"Heat' + "x" * 200_000, "line 5 is not CSV"),
        ("Name,Year\n" + "A,1999\n" * 20_001, "at most 20,000 rows"),
    ],
    ids=lambda text: text[:20] if isinstance(text, str) else "zip",
)
def test_what_is_no_export_is_refused(reader, export, cause):
    assert cause in refusal(post(reader, export), 422)


def test_real_titles_from_imdb_find_their_movies_in_movielens(real_data):
    details = real_data / "ml-latest-small-details.csv.gz"
    with gzip.open(details, "rt", encoding="utf-8") as file:
        imdb_ids = {row["movie"]: row["imdb_id"] for row in csv.DictReader(file)}
    source = DataOptions(ratings=str(real_data / "ml-latest-small.zip"), movies=str(details))
    catalog = LiveCatalog(read_data(source).data.catalog)
    with zipfile.ZipFile(real_data / "movietweetings-337k.zip") as archive:
        lines = [line.split("::") for line in archive.read("movietweetings-337k/movies.dat").decode().splitlines()]
    export = io.StringIO()
    csv.writer(export).writerows([("Name", "Year"), *((title[:-7], title[-5:-1]) for _, title, _ in lines)])

    films = [entry.film for entry in read_export(export.getvalue().encode()).entries]
    rows, truth = recognize(catalog, films), [f"tt{line[0]}" for line in lines]
    is_right = [
        imdb_ids[catalog.id(rows[film])] == imdb for film, imdb in zip(films, truth, strict=True) if film in rows
    ]
    assert sum(is_right) / len(set(truth) & set(imdb_ids.values())) >= 0.975
    assert is_right.count(False) / len(is_right) < 0.005

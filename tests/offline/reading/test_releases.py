import pytest

RATINGS = "user,movie\nann,1\nbob,2\n"


def read(folder, catalog, *options):
    return folder.movies(RATINGS, "--movies", folder.write("movies.csv", catalog), *options)


@pytest.mark.parametrize("header", ["release_date", "Release Date", "released", "year,air_date"])
@pytest.mark.parametrize(
    "cells",
    [
        ("1965-04-01", "2035-12-20"),
        ("1965-04-01 00:00:00", "2035-12-20T00:00:00Z"),
        ("4/1/65", "12/20/35"),
        ("01.04.1965", "20.12.2035"),
        ("1 April 1965", '"Dec 20, 2035"'),
        ("19650401", "20351220"),
        ("-149990400", "2081721600"),
    ],
)
def test_a_release_date_is_kept_in_any_spelling_and_gives_the_year(folder, header, cells):
    cells = [f"{year},{cell}" if "," in header else cell for year, cell in zip((1965, 2035), cells, strict=True)]
    movies = read(folder, f"id,title,{header}\n1,A,{cells[0]}\n2,B,{cells[1]}\n3,C,{',' * header.count(',')}\n")
    found = [(movie.year, movie.attributes.get("release_date")) for movie in movies]
    assert found == [(1965, "1965-04-01"), (2035, "2035-12-20"), (None, None)]


def test_odd_release_dates(folder):
    cells = ["1895-12-28", "2035", "2035-06", "2024-05-01T20:00:00+02:00", "infinity", "0000-00-00", "soon"]
    catalog = "id,title,year,release_date\n" + "".join(f"{at},A,2000,{cell}\n" for at, cell in enumerate(cells, 1))
    dates = [movie.attributes.get("release_date") for movie in read(folder, catalog)]
    assert dates == ["1895-12-28", "2035-01-01", "2035-06-01", "2024-05-01T18:00:00Z", "9999-12-31", None, None]
    assert folder.summary(RATINGS, "--movies", folder.path / "movies.csv")["Bad cells"].startswith(
        "1 in 'release_date'"
    )


def test_a_column_of_years_or_flags_is_no_release_date_and_a_doubtful_order_is_asked_for(folder):
    for catalog in ("id,title,released\n1,A,1999\n2,B,2003\n", "id,title,year,released\n1,A,1999,1\n2,B,2003,0\n"):
        assert [(one.year, "release_date" in one.attributes) for one in read(folder, catalog)][1] == (2003, False)
    doubtful = "id,title,release_date\n1,A,01/02/2003\n2,B,03/04/2005\n"
    assert read(folder, doubtful, "--date-order", "mdy")[0].attributes == {"release_date": "2003-01-02"}
    assert "--date-order" in folder.refusal(RATINGS, "--movies", folder.path / "movies.csv")


@pytest.mark.parametrize("header", ["parent,season,episode", "series_id,seasonNumber,Episode Number"])
def test_episodes_find_their_show_though_its_id_went_through_floats(folder, header):
    catalog = f"id,title,{header}\n1,Show,,,\n2,One,1.0,01,01\n3,Two,1.0,01,02\n4,Lost,9.0,01,01\n"
    summary = folder.summary(RATINGS, "--movies", folder.write("movies.csv", catalog))
    assert summary["Episodes"] == "2 in 1 show; 1 whose parent is not in the catalog, such as '4'"
    assert read(folder, catalog)[1].attributes["parent"] == "1"


def test_a_year_is_kept_though_more_rows_have_a_date(folder):
    catalog = "id,title,year,release_date\n1,A,1972,\n2,B,,2003-05-15\n3,C (1999),,2010-01-09\n4,D,,2011-01-09\n"
    found = [(movie.title, movie.year) for movie in read(folder, catalog)]
    assert found == [("A", 1972), ("B", 2003), ("C", 1999), ("D", 2011)]

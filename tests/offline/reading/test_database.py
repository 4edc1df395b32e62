"""Ratings and catalogs from real PostgreSQL, MariaDB and SQLite."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import psycopg
import pytest
from sqlalchemy import make_url

from offline.dataset.summary import fingerprint
from offline.reading import databases
from reelkin.base.settings import Settings, parse_url
from reelkin.catalog.movie import Movie
from reelkin.live.postgresql import PostgreSQL
from tests.support.mariadb import running_mariadb
from tests.support.site import free_port

USER = "0b9e3c1a-58f2-4c11-9d0e-6f1f3a2b7c44"
MOMENT = 1_706_725_805  # 2024-01-31 18:30:05 UTC
RATINGS = "SELECT user_id, movie_id, stars, rated_at FROM ratings WHERE title NOT LIKE '%:x' ORDER BY movie_id;"
TABLES = """
    CREATE TABLE ratings
        (user_id {uuid}, movie_id BIGINT, stars DECIMAL(2, 1), rated_at {zoned}, seen {naive}, title TEXT);
    INSERT INTO ratings VALUES
        ({user}, 1, 4.5, {moment}, '2024-01-31 18:30:05.25', ''),
        ({user}, 2, NULL, {moment}, NULL, ''),
        ({user}, 9007199254740993, 1, {moment}, NULL, '');
    CREATE TABLE films
        (id INT, title TEXT, released DATE, genres {list}, regions {list}, kids BOOLEAN, price DECIMAL(4, 2));
    INSERT INTO films VALUES
        (1, 'Amélie, "the"
film', '2001-04-25', {genres}, {regions}, TRUE, 3.5),
        (2, NULL, NULL, NULL, NULL, FALSE, NULL);
"""
JSON = {"list": "JSON", "genres": """'["Comedy", "Film Noir"]'""", "regions": """'["DE"]'"""}


class Database(NamedTuple):
    url: str
    execute: object


@pytest.fixture(scope="module", params=["postgresql", "mariadb", "sqlite"])
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("database")
    if request.param == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE {make_url(url).database} SET DateStyle = 'German'")
            connection.execute(f"ALTER DATABASE {make_url(url).database} SET TimeZone = 'Asia/Tokyo'")
            types = {"uuid": "UUID", "zoned": "TIMESTAMPTZ", "naive": "TIMESTAMP", "list": "TEXT[]"}
            values = {"genres": "ARRAY['Comedy', 'Film Noir']", "regions": "ARRAY['DE']", "user": f"'{USER}'"}
            connection.execute(TABLES.format(**types, **values, moment="'2024-01-31 19:30:05+01'"))
            yield Database(url, connection.execute)
    elif request.param == "mariadb":
        with running_mariadb(folder) as (url, execute):
            types = {"uuid": "BINARY(16)", "zoned": "TIMESTAMP", "naive": "DATETIME(2)"}
            values = {"user": f"UNHEX('{USER.replace('-', '')}')", "moment": "'2024-02-01 03:30:05'"}
            execute(TABLES.format(**types, **values, **JSON))
            yield Database(url, execute)
    else:
        with closing(sqlite3.connect(folder / "my site?.db")) as connection:
            types = {"uuid": "TEXT", "zoned": "TIMESTAMP", "naive": "DATETIME"}
            connection.executescript(TABLES.format(**types, **JSON, user=f"'{USER}'", moment=MOMENT))
            yield Database(f"sqlite:///{folder}/my site%3F.db", connection.executescript)


def query(site, sql):
    return None, "--ratings", site.url, "--ratings-query", sql


@pytest.fixture
def folder(folder, monkeypatch):
    """Reads two rows at a time."""
    monkeypatch.setattr(databases, "_BATCH_ROWS", 2)
    return folder


def test_native_types_are_read(folder, site):
    assert folder.rows(*query(site, RATINGS)) == [
        (USER, "1", 4.5, MOMENT),
        (USER, "2", None, MOMENT),
        (USER, "9007199254740993", 1, MOMENT),
    ]
    assert folder.rows(*query(site, "SELECT user_id, movie_id, seen FROM ratings -- no zone"))[-1][3] == MOMENT


def test_the_catalog_comes_from_the_same_database_or_goes_with_a_file(folder, site):
    attributes = {"regions": ("DE",), "kids": True, "price": 3.5, "release_date": "2001-04-25"}
    movies = [
        Movie("1", 'Amélie, "the"\nfilm', 2001, ("Comedy", "Film Noir"), False, attributes),
        Movie("2", attributes={"kids": False}),
    ]
    films = ("--movies-query", "SELECT * FROM films")
    assert folder.movies(*query(site, RATINGS), *films) == movies
    assert folder.movies("a,1,5\n", "--movies", site.url, *films) == movies
    assert folder.movies(*query(site, RATINGS), *films)[0].attributes["kids"] is True


def test_the_fingerprint_follows_the_rows(folder, site, monkeypatch):
    site.execute("CREATE TABLE plays (viewer INT, film INT); INSERT INTO plays VALUES (1, 1), (1, 2);")
    monkeypatch.setenv("REELKIN_RATINGS", site.url)
    monkeypatch.setenv("REELKIN_RATINGS_QUERY", "SELECT * FROM plays")
    first = fingerprint(folder.read(None).data)
    assert first == fingerprint(folder.read(None).data)
    site.execute("DELETE FROM plays WHERE film = 2")
    assert first != fingerprint(folder.read(None).data)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT * FROM nowhere", "nowhere"),
        ("DELETE FROM ratings RETURNING user_id, movie_id", "(?i)read.?only"),
        ("SELECT user_id, movie_id FROM ratings WHERE movie_id < 0", "has no rows"),
        ("SELECT user_id, NULLIF(movie_id, 2) AS movie FROM ratings ORDER BY movie_id", "row 2: the movie is empty"),
        ("SELECT user_id, stars FROM ratings", "found no movie column"),
    ],
)
def test_a_query_that_cannot_be_used_is_explained_and_changes_nothing(folder, site, sql, cause):
    assert re.search(cause, folder.refusal(*query(site, sql)))
    assert len(folder.rows(*query(site, RATINGS))) == 3


def test_a_query_that_fails_after_some_rows_is_not_taken_for_whole(folder, site):
    fails = {"sqlite": "abs(-9223372036854775807 - (movie_id > 2))"}.get(site.url[:6], "movie_id * movie_id")
    assert "failed" in folder.refusal(*query(site, f"SELECT user_id, movie_id, {fails} AS other FROM ratings"))


def test_mysql_is_read_over_tls_unasked_and_a_certificate_is_checked_if_asked(folder, tmp_path_factory):
    def asking(options):
        return None, "--ratings", url + options, "--ratings-query", "SELECT 'a' AS user, 'x' AS movie"

    files = tmp_path_factory.mktemp("tls")
    with running_mariadb(files, tls=True) as (url, _):
        checked = f"?ssl_ca={files}/cert.pem"
        by_mode = ("?ssl-mode=REQUIRED", f"?sslMode=verify_ca&ssl-ca={files}/cert.pem")
        for options in ("", f"{checked}&ssl_check_hostname=false", *by_mode):
            assert folder.rows(*asking(options)) == [("a", "x", None, None)]
        for options in (checked, "?ssl-mode=VERIFY_CA"):
            assert "CERTIFICATE_VERIFY_FAILED" in folder.refusal(*asking(options))
        assert "failed" in folder.refusal(*asking("?ssl-mode=DISABLED"))


def test_no_password_is_shown(folder, site):
    url = parse_url(site.url)
    if not url.password:
        assert "failed" in folder.refusal(None, "--ratings", f"{site.url}.gone", "--ratings-query", RATINGS)
        assert not Path(f"{url.database}.gone").exists()
        return
    options = folder.options(*query(site, RATINGS))
    reading = folder.read(*query(site, RATINGS))
    texts = [repr(options), str(options.as_arguments()), reading.source, str(reading.summary)]
    for bad in (
        url.set(password="wrong-word"),
        url.set(port=free_port()),
        url.set(database="gone"),
        url.set(drivername="oracle"),
        url.set(password=None).update_query_dict({"password": url.password, "nonsense": "1"}),
    ):
        texts.append(folder.refusal(None, "--ratings", bad.render_as_string(False), "--ratings-query", RATINGS))
    with pytest.raises(SystemExit, match="needs --ratings-query") as caught:
        folder.read(None, "--ratings", site.url)
    assert not re.search("wrong-word|database-password|Fword|ss%2", " ".join([*texts, str(caught.value)]))


def test_the_types_that_filters_rest_on(folder, site):
    kind = site.url.partition(":")[0]
    columns, rows = {
        "postgresql": (
            "BIT(1), regions TEXT[], until DATE",
            "(1, B'1', '{DE,US}', 'infinity'), (2, B'0', '{DE}', '2030-06-30')",
        ),
        "mysql": (
            "BIT(1), regions SET('DE', 'US'), until DATE",
            "(1, 1, 'DE,US', '9999-12-31'), (2, 0, 'DE', '2030-06-30')",
        ),
        "sqlite": ("bool, regions TEXT, until DATE", "(1, 1, 'DE,US', '9999-12-31'), (2, 0, 'DE', '2030-06-30')"),
    }[kind]
    site.execute(f"CREATE TABLE licenses (id INT, kids {columns}); INSERT INTO licenses VALUES {rows};")
    sql = "SELECT *, CASE id WHEN 1 THEN '5,4' ELSE '5' END AS plans, id = 2 AS hidden FROM licenses"
    first, second = folder.movies("a,1,5\n", "--movies", site.url, "--movies-query", sql)
    assert first.attributes == {"kids": True, "regions": ("DE", "US"), "until": "9999-12-31", "plans": ("5", "4")}
    assert (first.attributes["kids"] is True, first.hidden, second.hidden) == (True, False, True)


def test_a_binary_id_is_a_uuid_even_if_its_bytes_are_printable(folder, site):
    kind, value = ("UUID", f"'{'41' * 16}'") if site.url.startswith("postgresql") else ("BINARY(16)", f"X'{'41' * 16}'")
    site.execute(f"CREATE TABLE views (user_id {kind}, movie_id INT); INSERT INTO views VALUES ({value}, 1);")
    assert folder.rows(*query(site, "SELECT * FROM views"))[0][0] == "41414141-4141-4141-4141-414141414141"


@pytest.mark.parametrize(
    "sql",
    [
        "DROP TABLE ratings",
        "SELECT user_id, movie_id FROM ratings; TRUNCATE ratings",
        "SELECT user_id, movie_id FROM ratings; COMMIT; DELETE FROM ratings",
        "SET STATEMENT tx_read_only = 0 FOR TRUNCATE ratings",
    ],
)
def test_nothing_but_one_select_is_run(folder, site, sql):
    assert "failed" in folder.refusal(*query(site, sql))
    assert len(folder.rows(*query(site, RATINGS))) == 3


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_sqlite_file_is_not_held_while_it_is_parsed_and_gains_no_files(folder, mode):
    path = folder.path / "site.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA journal_mode = {mode}; CREATE TABLE plays (user, movie);")
        connection.executescript("INSERT INTO plays VALUES (1, 1), (1, 2), (1, 3), (1, 4), (1, 5)")
    table = databases.query_table(str(path), "SELECT * FROM plays", "ratings")
    assert [file.name for file in folder.path.iterdir()] == ["site.db"]
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        connection.executescript("INSERT INTO plays VALUES (2, 1)")
        assert len(table.first) + sum(map(len, table.batches)) == 5
        assert len(folder.rows(None, "--ratings", path, "--ratings-query", "SELECT * FROM plays")) == 6


def test_postgresql_may_have_several_hosts(folder, postgresql):
    url = postgresql.new_database().replace("@127.0.0.1:", f"@127.0.0.1:{free_port()},127.0.0.1:")
    options = f"{url}?target_session_attrs=read-write"
    assert folder.rows(None, "--ratings", options, "--ratings-query", "SELECT 1 AS user, 2 AS movie")[0][:2] == (
        "1",
        "2",
    )
    with closing(database := PostgreSQL(Settings(database_url=url).database)), database.transaction():
        assert database.head()[1] == 0
    assert "127.0.0.1,127.0.0.1" in database.location

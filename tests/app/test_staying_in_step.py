"""A site that writes to its own tables and to the API, and builds from its tables."""

import shutil
import sqlite3
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import polars as pl
import pytest

from offline.reading import read_data
from tests.support.site import CATALOG, THEN, await_model, eventually, history, listed, ok, planted_ratings


class Tables:
    """The site's own data. A build from it, in the quickest space, is served when `build` returns."""

    def __init__(self, site, client):
        self.ratings = {row[:2]: row[2:] for row in planted_ratings()}
        self.titles = {movie: title for movie, title, _ in CATALOG}
        self.details = {}  # more columns, by movie
        self._site, self._client = site, client

    def build(self, *options):
        movies = self._site.path / "titles.csv"
        films = [
            {"movie": movie, "title": title, **self.details.get(movie, {})} for movie, title in self.titles.items()
        ]
        pl.DataFrame(films).write_csv(movies)
        rows = [(*pair, *rest) for pair, rest in self.ratings.items()]
        version = self._site.build("--movies", str(movies), "--space=cosine", *options, rows=rows)
        await_model(self._client, version)
        return version

    def rate(self, user, movie, stars):
        """In both places."""
        self.ratings[user, movie] = stars, THEN
        ok(self._client.put(f"/users/{user}/ratings/{movie}", json={"rating": stars}))


@pytest.fixture
def tables(site, client):
    return Tables(site, client)


def stored(site):
    """The users and the movies that the live store has rows for."""
    return select(site, "SELECT user_id FROM reelkin_events UNION SELECT movie_id FROM reelkin_fields")


def select(site, query):
    with closing(sqlite3.connect(site.folder.path / "live.db")) as database:
        return {name for (name,) in database.execute(query)}


def title(client, movie):
    return ok(client.get(f"/movies/{movie}"))["title"]


def test_what_the_input_has_agreed_with_follows_it_and_the_rest_stays(built, tmp_path, postgresql):
    site = built.copy_to(tmp_path, database_url=postgresql.new_database())
    with site.client() as client:
        tables, first = Tables(site, client), site.folder.names()[0]
        removed = next(iter(history(client, "s0")))
        tables.rate("both", "space0", 4)
        ok(client.put("/users/api/ratings/space0", json={"rating": 2}))
        ok(client.delete(f"/users/s0/ratings/{removed}"))
        del tables.ratings["s0", removed]
        ok(client.put("/movies/space0", json={"title": "Mtarix", "attributes": {"poster": "a.jpg"}}))
        tables.titles["space0"] = "Mtarix"
        tables.build()

        del tables.ratings["both", "space0"]
        tables.ratings["s0", removed] = 2, THEN
        tables.titles["space0"] = "Matrix"
        tables.build()
        assert (history(client, "both"), history(client, "api")) == ({}, {"space0": 2})
        assert (history(client, "s0")[removed], title(client, "space0")) == (2, "Matrix")
        assert ok(client.get("/movies/space0"))["attributes"] == {"poster": "a.jpg"}

        ok(client.put("/users/both/ratings/space0"))
        assert history(client, "both") == {"space0": None}
        await_model(client, site.folder.roll_back(first).version)
        assert (history(client, "both"), title(client, "space0")) == ({"space0": 4}, "Mtarix")
        assert removed not in history(client, "s0")

        for _ in range(3):
            tables.build()
        assert (history(client, "both"), history(client, "api")) == ({"space0": None}, {"space0": 2})


def test_the_store_sheds_a_change_when_no_kept_version_needs_it(site, client, tables):
    tables.rate("both", "space0", 4)
    ok(client.put("/users/api/ratings/space0"))
    ok(client.put("/movies/space2", json={"title": "Orbit"}))
    tables.titles["space2"] = "Orbit"
    for _ in range(2):
        tables.build()
        assert stored(site) == {"both", "api", "space2"}
    tables.build()
    eventually(lambda: stored(site) == {"api"})
    assert history(client, "both") == {"space0": 4}


def test_a_build_that_fails_hands_nothing_over(site, client, tables, monkeypatch):
    tables.rate("both", "space0", 4)
    with monkeypatch.context() as patch:
        patch.setattr("offline.building.fit_model", lambda *_: sys.exit(1))
        with pytest.raises(SystemExit):
            tables.build("--input-is-complete")
    del tables.ratings["both", "space0"]
    tables.build()
    assert history(client, "both") == {"space0": 4}


def test_a_movie_leaves_with_the_catalog_unless_only_the_api_has_it(client, tables):
    ok(client.put("/movies/space2", json={"year": 2001}))
    for movie in ("both", "api"):
        ok(client.put(f"/movies/{movie}", json={"title": "New"}))
    tables.titles["both"] = "New"
    tables.build()
    del tables.titles["both"], tables.titles["space2"]
    tables.build()
    assert {"space2", "both", "api"} & set(listed(client.get("/movies", params={"n": 100}))) == {"api"}


def test_a_complete_input_displaces_all_but_erasures_and_what_came_after_it_was_read(client, tables, monkeypatch):
    def read_and_then_write(source):
        reading = read_data(source)
        ok(client.put("/users/late/ratings/space0"))
        return reading

    ok(client.put("/users/api/ratings/space0"))
    ok(client.put("/movies/space2", json={"title": "Live"}))
    ok(client.delete("/users/s0"))
    with monkeypatch.context() as patch:
        patch.setattr("offline.building.read_data", read_and_then_write)
        tables.build("--input-is-complete")
    for _ in ("at once", "after a plain build"):
        assert [history(client, user) for user in ("api", "s0", "late")] == [{}, {}, {"space0": None}]
        assert title(client, "space2") != "Live"
        tables.build()


def test_input_that_is_dated_after_an_erasure_counts(client, tables):
    tables.ratings["s0", "western5"] = 4, time.time() + 40_000
    tables.build()
    ok(client.delete("/users/s1"))
    ok(client.delete("/users/s0"))
    tables.ratings["s1", "unrated"] = 2, time.time() + 5
    tables.build()
    assert (history(client, "s0"), history(client, "s1")) == ({}, {"unrated": 2})


def test_live_ratings_off_a_new_scale_are_set_aside_counted_and_kept(client, tables, capsys):
    ok(client.put("/users/new/ratings/space0", json={"rating": 4.5}))
    ok(client.put("/users/new/ratings/space1", json={"rating": 2}))
    in_stars, tables.ratings = tables.ratings, {pair: (stars / 2, at) for pair, (stars, at) in tables.ratings.items()}
    tables.build("--scale", "0", "3")
    assert "1 of the live ratings, off the scale" in capsys.readouterr().out
    assert history(client, "new") == {"space1": 2}
    tables.ratings = in_stars
    tables.build()
    assert history(client, "new") == {"space0": 4.5, "space1": 2}


@pytest.mark.parametrize("copied", [False, True])
def test_a_trial_in_another_folder_hands_nothing_over(built, tmp_path, copied):
    site = built.copy_to(tmp_path, database_url=f"sqlite:///{tmp_path}/shared.db")
    with site.client() as client:
        removed = next(iter(history(client, "s0")))
        ok(client.delete(f"/users/s0/ratings/{removed}"))
        ok(client.put("/users/api/ratings/space0", json={"rating": 2}))
        subset = [row for row in planted_ratings() if row[0] != "s0"]
        if copied:
            shutil.copytree(site.folder.path, tmp_path / "trial")
        for _ in range(3):
            site.build("--out", str(tmp_path / "trial"), "--input-is-complete", "--space", "cosine", rows=subset)
        Tables(site, client).build()
        assert (removed in history(client, "s0"), history(client, "api")) == (False, {"space0": 2})


def test_a_rollback_undoes_a_hand_over(built, tmp_path, database_url):
    site = built.copy_to(tmp_path, database_url=database_url)
    with site.client() as client:
        tables, (removed, saved, *_) = Tables(site, client), history(client, "s0")
        for movie in (removed, saved):
            ok(client.delete(f"/users/s0/ratings/{movie}"))
        ok(client.put("/users/api/ratings/space0", json={"rating": 2}))
        ok(client.put("/movies/space2", json={"hidden": True}))
        for options in ([], [], ["--input-is-complete"]):
            tables.build(*options)
        events = [{"user": "api", "movie": "space0", "type": "play"}, {"user": "s0", "movie": saved, "type": "save"}]
        ok(client.post("/events", json={"events": events}))
        site.folder.roll_back()
        tables.build()
        assert (history(client, "api"), history(client, "s0")[saved]) == ({"space0": 2}, None)
        assert removed not in history(client, "s0")
        assert ok(client.get("/movies/space2"))["hidden"]


def test_a_rollback_does_not_reopen_a_removal_that_the_input_has_since_overruled(site, client, tables):
    first, movie = site.folder.names()[0], next(iter(history(client, "s0")))
    ok(client.delete(f"/users/s0/ratings/{movie}"))
    del tables.ratings["s0", movie]
    tables.build()
    tables.rate("s0", movie, 2)
    tables.build()
    site.folder.roll_back(first)
    tables.build()
    assert history(client, "s0")[movie] == 2


def test_each_fact_is_handed_over_by_itself(client, tables):
    def play(progress):
        ok(client.post("/events", json={"events": [{"user": "both", "movie": "space0", "type": "play"} | progress]}))

    play({"progress": 0.3})
    tables.rate("both", "space0", 4)
    tables.build()
    play({"progress": 0.4})
    del tables.ratings["both", "space0"]
    tables.build()
    (item,) = ok(client.get("/users/both/ratings"))["items"]
    assert (item["rating"], item["progress"]) == (None, 0.4)


@pytest.mark.parametrize("built_in_time", [True, False], ids=["while its dates lie ahead", "a day later"])
def test_a_table_in_local_time_brings_nothing_back(client, tables, built_in_time, monkeypatch):
    users = ["changed", "removed", "erased"]
    for user in [*users, *["steady"] * (not built_in_time)]:
        tables.rate(user, "space0", 4)
        tables.ratings[user, "space0"] = 4, time.time() + 9 * 3600
    ok(client.put("/users/changed/ratings/space0", json={"rating": 2}))
    ok(client.delete("/users/removed/ratings/space0"))
    ok(client.delete("/users/erased"))
    for later in (not built_in_time, True):
        monkeypatch.setattr("offline.live_merge.time", SimpleNamespace(time=lambda: time.time() + later * 86_400))  # noqa: B023
        tables.build()
        assert [history(client, user) for user in users] == [{"space0": 2}, {}, {}]


def test_a_field_is_handed_over_however_the_catalog_spells_it(client, tables):
    sent = {"regions": ["US", "DE"], "audio": ["DE"], "age": "16", "until": "2030-01-01T00:00:00Z"}
    ok(client.put("/movies/space2", json={"title": "Orbit (1999)", "genres": ["B", "A"], "attributes": sent}))
    tables.titles["space2"] = "Orbit (1999)"
    tables.details["space2"] = {"genres": "A|B", "regions": "DE|US", "audio": "DE", "age": 16, "until": "2030-01-01"}
    tables.build()
    tables.titles["space2"] = "Landing (2001)"
    tables.details["space2"] = {"genres": "C", "regions": "US", "audio": "FR", "age": 18, "until": "2031-01-01"}
    tables.build()
    movie = ok(client.get("/movies/space2"))
    assert (movie["title"], movie["genres"]) == ("Landing", ["C"])
    assert movie["attributes"] == {"regions": "US", "audio": "FR", "age": 18, "until": "2031-01-01"}


def test_the_catalog_decides_the_kind_of_an_attribute(client, tables):
    for movie, age in (("space2", "12"), ("space3", "any")):
        ok(client.put(f"/movies/{movie}", json={"attributes": {"age": age}}))
    tables.details = {"space2": {"age": 18}, "space3": {"age": 6}, "space4": {"age": 16}}
    tables.build()
    ok(client.put("/movies/space2", json={"year": 2001}))
    assert set(listed(client.get("/movies", params={"where": '{"age": {"lt": 13}}'}))) == {"space2", "space3"}


def test_a_complete_input_keeps_what_an_erased_user_rated_afterwards(client, tables):
    ok(client.delete("/users/s0"))
    tables.rate("s0", "space0", 2)
    ok(client.put("/users/s0/ratings/unrated"))
    tables.build("--input-is-complete")
    assert history(client, "s0") == {"space0": 2}


@pytest.mark.parametrize("movie", ["space2", "unrated"])
def test_only_a_title_brings_back_a_movie_that_the_catalog_dropped(client, tables, movie):
    def is_listed():
        return movie in listed(client.get("/movies", params={"n": 100}))

    del tables.titles[movie]
    tables.build()
    assert ok(client.put(f"/movies/{movie}", json={"year": 2001}))["year"] is None
    ok(client.post("/movies", json={"movies": [{"movie": movie, "title": None, "attributes": {"fee": 1}}]}))
    assert not is_listed()
    tables.build()
    assert not is_listed()
    assert ok(client.put(f"/movies/{movie}", json={"title": "Back"}))["year"] == 2001
    assert is_listed()

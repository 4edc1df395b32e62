import sqlite3
import time
from contextlib import closing

import pytest

from app.serving import recording
from reelkin.data.events import DAY
from reelkin.live.sink import Play, Sink
from reelkin.live.store import LiveStore
from reelkin.measuring.impressions import Impression, day_of
from tests.support.site import SECRET, eventually, listed, ok, refusal, token


def show(client, user, movies, *ages, **more):
    """On each of these days before now."""
    entries = [{"user": user, "movies": movies, "timestamp": time.time() - age * DAY, **more} for age in ages]
    return ok(client.post("/impressions", json={"impressions": entries}))


def report(client, **query):
    items = ok(client.get("/report", params=query))["items"]
    return {(item["page"], item["row"]): (item["impressions"], item["plays"]) for item in items}


def top(client, user, **query):
    return listed(client.get(f"/users/{user}/recommendations", params=query))


def test_a_movie_that_is_passed_over_sinks_on_every_replica_and_comes_back(site, database_url):
    with site.client(database_url=database_url) as client, site.client(database_url=database_url) as replica:
        before = {user: top(client, user) for user in ("Horror-0", "Horror-1", "Horror-2", "Horror-3")}
        show(client, "Horror-0", before["Horror-0"][:2], 0, 1, 2, 3)
        show(client, "Horror-1", before["Horror-1"][:2], *[0] * 9, 1)
        show(client, "Horror-2", before["Horror-2"][:2], 22, 23, 24, 25, 40)
        assert report(client) == {(None, None): (36, 0)}
        eventually(lambda: top(replica, "Horror-0")[0] == before["Horror-0"][2])
        sunk = top(replica, "Horror-0", n=40)
        assert min(map(sunk.index, before.pop("Horror-0")[:2])) > 3
        assert top(client, "Horror-0", offset=15) == sunk[15:25]
        assert {user: top(client, user) for user in before} == before
    with site.client(database_url=database_url) as client:
        assert top(client, "Horror-0", n=40) == sunk


def test_a_sorted_row_keeps_its_order(client):
    def row():
        body = {"rows": [{"kind": "sorted", "sort": "year"}]}
        return [item["movie"] for item in ok(client.post("/users/Horror-0/home", json=body))["rows"][0]["items"]]

    show(client, "Horror-0", (before := row())[:2], 0, 1, 2, 3)
    assert report(client)
    assert row() == before


def test_the_report_names_the_row_that_earned_each_play(site, database_url):
    with site.client(database_url=database_url) as client:
        body = {"rows": [{"kind": "trending"}, {"kind": "new"}, {"kind": "trending"}]}
        first, _, third = ok(client.post("/users/Horror-0/home", json=body))["rows"]
        similar = ok(client.get("/movies/Horror0/similar"))["list"]
        for row in (first, third):
            show(client, "Horror-0", [item["movie"] for item in row["items"]], 0, 3, list=row["list"])
        taken = show(client, "ada", ["Family0", "gone"], 0, list="newsletter")
        assert taken == {"stored": 1, "unknown_movies": ["gone"]}
        play = {"user": "Horror-0", "movie": first["items"][0]["movie"], "type": "play", "list": first["list"]}
        for progress in (0.01, 0.5, 0.5, 1):
            ok(client.post("/events", json={"events": [play | {"progress": progress}]}))
            report(client)
        others = [play | {"user": "ada"}, play | {"user": "bo", "type": "save"}, play | {"user": "cy", "list": None}]
        ok(client.post("/events", json={"events": others}))
        ok(client.put("/users/ada/ratings/Family0", json={"rating": 4, "list": "newsletter"}))
        ok(client.post("/ratings", json={"ratings": [{"user": "ada", "movie": "Family1", "list": similar}]}))
    with site.client(database_url=database_url) as client:
        rest = {(None, "newsletter"): (1, 1), (None, "similar"): (0, 1)}
        assert report(client) == {("home", "trending"): (20, 2), ("home", "trending 2"): (20, 0), **rest}
        assert report(client, days=2)["home", "trending"] == (10, 2)
        best = ok(client.get("/report"))["items"][0]
        assert [best["play_rate"], *(day["play_rate"] for day in best["days"])] == [0.1, 0, 0.2]


def test_impressions_follow_a_merge_and_go_with_an_erasure(site):
    with site.client() as client:
        usual = top(client, "newcomer")
        show(client, "visitor", usual[:1], 0, 1, 2)
        show(client, "account", usual[:1], 3, 4)
        ok(client.post("/users/account/merge", json={"from": "visitor"}))
        assert top(client, "visitor") == usual
        assert top(client, "account")[0] == usual[1]
        show(client, "account", usual[:1], 0, 1, 2, 3)  # still waiting to be written
        ok(client.delete("/users/account"))
        report(client)
        assert top(client, "account") == usual
    with closing(sqlite3.connect(site.folder.path / "live.db")) as database:
        assert not database.execute("SELECT * FROM reelkin_impressions WHERE shown != '{}'").fetchall()


def test_what_names_a_user_expires(site, database_url):
    now = time.time()
    with LiveStore(site.load_settings(database_url=database_url)) as store:
        sink, today = Sink(store.database), day_of(now)
        sink.add_impressions([Impression("ada", now - age * DAY, "", [f"m{age}"]) for age in (0, 20)], today)
        sink.add_plays([Play("ada", now, "mail", "m0")])
        for later, kept in ((10, [(f'{{"m0":[{today}]}}',), ("m0",)]), (30, [])):
            while sink.expire(today + later, 50):
                pass
            with store.database.transaction():
                query = "SELECT shown FROM reelkin_impressions UNION ALL SELECT movie_id FROM reelkin_plays"
                assert store.database.execute(query) == kept
        assert len(sink.counts(0)) == 3


def test_serving_lists_writes_nothing(site):
    with site.client() as client, closing(sqlite3.connect(site.folder.path / "live.db")) as database:
        before = database.execute("PRAGMA data_version").fetchall()
        ok(client.get("/users/Horror-0/home"))
        assert top(client, "Horror-0")
        assert report(client) == {}
        assert database.execute("PRAGMA data_version").fetchall() == before


def test_impressions_are_bounded(site, monkeypatch):
    def send(count, **options):
        entries = [{"user": "ada", "movies": ["Horror0"] * 20}] * count
        return client.post("/impressions", json={"impressions": entries}, **options)

    monkeypatch.setattr(recording, "_MOST_LISTS", 2)
    with site.client(token_secret=SECRET) as client:
        for label in "abcd":
            show(client, "ada", ["Horror0"], 0, list=label)
        assert report(client) == {(None, "a"): (1, 0), (None, "b"): (1, 0), (None, "(other)"): (2, 0)}
        ok(send(150, headers=token("ada")))
        assert "3000 shown movies a minute" in refusal(send(1, headers=token("ada")), 429)
        ok(client.put("/users/ada/ratings/Horror0", headers=token("ada")))
        with pytest.raises(AssertionError, match="more than a day ahead"):
            show(client, "ada", ["Horror0"], -2)
        monkeypatch.setattr(recording, "_MOST_WAITING", 0)
        assert "too many impressions are waiting" in refusal(send(1), 503)


def test_what_one_member_passed_over_does_not_sink_for_a_group(site):
    def night(*users):
        return listed(client.post("/groups/recommendations", json={"users": users}))

    with site.client() as client:
        before = night("Horror-0", "Romance-0")
        show(client, "Horror-0", before[:2], 0, 1, 2, 3, 4)
        report(client)
        assert night("Horror-0", "Romance-0") == night("Romance-0", "Horror-0") == before

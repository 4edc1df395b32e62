"""`reelkin backup` and `restore`, and what keeps an erased user erased."""

import shutil
import sqlite3
import stat
import tempfile
import threading
import time
from contextlib import closing

import pytest

from reelkin.live.store import LiveStore
from tests.support.commands import run
from tests.support.site import THEN, await_model, eventually, history, ok, planted_ratings

GONE = "telltale-viewer"


def rate(client, user, movie="space0", **body):
    ok(client.put(f"/users/{user}/ratings/{movie}", json={"rating": 4} | body))


def erased(client, **query):
    return [item["user"] for item in ok(client.get("/erasures", params=query))["items"]]


def test_a_store_moves_to_postgresql_and_back_under_a_running_server(built, tmp_path, postgresql):
    first = built.copy_to(tmp_path / "first")
    second = built.copy_to(tmp_path / "second", database_url=postgresql.new_database())
    paths = ["/users/new/ratings", "/users/s0/ratings", "/movies/space2", "/erasures", "/scoreboard"]
    with first.client() as old, second.client() as new:
        rate(old, "new")
        ok(old.delete("/users/s0"))
        ok(old.put("/movies/space2", json={"title": "Renamed é"}))
        expected = [ok(old.get(path)) for path in paths]
        rate(new, "replaced")
        assert "Backed up" in run(first, "backup", tmp_path / "one")
        run(second, "restore", tmp_path / "one")
        eventually(lambda: [ok(new.get(path)) for path in paths] == expected)
        assert history(new, "replaced") == {}

        rate(new, "newer")
        rate(new, "regretful")
        run(second, "backup", tmp_path / "two")
        for client in (old, new):
            ok(client.delete("/users/regretful"))
        for site, client in ((first, old), (second, new)):
            rate(client, "lost")
            assert run(site, "restore", tmp_path / "two").endswith("are kept: 1.\n")
            eventually(lambda: history(client, "lost") == {})  # noqa: B023
            assert (history(client, "newer"), history(client, "regretful")) == ({"space0": 4}, {})
            assert erased(client) == ["s0", "regretful"]
    assert stat.S_IMODE((tmp_path / "two").stat().st_mode) == 0o600


def test_a_backup_ends_under_writes_and_restores_over_a_ruined_database(site, tmp_path):
    def write():
        while not done.is_set():
            rate(client, f"busy{time.time()}")

    done = threading.Event()
    with site.client() as client:
        rate(client, "kept")
        rate(client, GONE)
        (writer := threading.Thread(target=write)).start()
        try:
            run(site, "backup", tmp_path / "backup")
        finally:
            done.set()
            writer.join()
        ok(client.delete(f"/users/{GONE}"))
        assert {stat.S_IMODE(file.stat().st_mode) for file in site.folder.path.glob("live.db*")} == {0o600}
    for name in ("live.db", "live.db-wal"):
        (site.folder.path / name).write_bytes(b"ruin" * 5000)
    run(site, "restore", tmp_path / "backup")
    with site.client() as client:
        assert (history(client, "kept"), history(client, GONE), erased(client)) == ({"space0": 4}, {}, [GONE])


def test_what_is_no_backup_is_refused_and_nothing_is_lost(site, tmp_path):
    with pytest.raises(SystemExit, match="nothing to back up"):
        run(site, "backup", tmp_path / "whole")
    with site.client() as client:
        rate(client, "kept")
        run(site, "backup", tmp_path / "whole")
        with pytest.raises(SystemExit, match="the database itself"):
            run(site, "backup", site.folder.path / "live.db")
        for content in (b"", b"user,movie\n" * 50, (tmp_path / "whole").read_bytes()[:-4096]):
            (tmp_path / "bad").write_bytes(content)
            with pytest.raises(SystemExit, match="is damaged, or is not a backup"):
                run(site, "restore", tmp_path / "bad")
    with site.client() as client:
        assert history(client, "kept") == {"space0": 4}


def test_copying_an_older_folder_over_the_served_one_brings_nobody_back(site, tmp_path):
    with site.client() as client:
        rate(client, "s0", "unrated")
        ok(client.delete("/users/s1"))
    shutil.copytree(site.folder.path, tmp_path / "older")
    with site.client() as client:
        ok(client.delete("/users/s0"))
    shutil.copytree(tmp_path / "older", site.folder.path, dirs_exist_ok=True)
    with site.client() as client:
        assert (history(client, "s0"), history(client, "s1"), erased(client)) == ({}, {}, ["s1", "s0"])


def test_nor_does_replacing_the_folder_under_a_running_server(site, tmp_path):
    with site.client() as client:
        rate(client, "older")
    shutil.copytree(site.folder.path, tmp_path / "older")
    with site.client() as client:
        rate(client, "newer")
        ok(client.delete("/users/s0"))
        shutil.rmtree(site.folder.path)
        shutil.copytree(tmp_path / "older", site.folder.path)
        eventually(lambda: history(client, "newer") == {})
        assert (history(client, "s0"), erased(client)) == ({}, ["s0"])


def test_an_event_from_before_the_erasure_is_dropped_and_erasures_are_listed(built, tmp_path, database_url):
    with built.copy_to(tmp_path, database_url=database_url).client() as client:
        before = time.time()
        for user in ("s0", "s1"):
            ok(client.delete(f"/users/{user}"))
        rate(client, "s0", "space0", timestamp=before)
        rate(client, "s0", "space1")
        rate(client, "s0", "space2", timestamp=time.time())
        assert list(history(client, "s0")) == ["space1", "space2"]
        first, second = ok(client.get("/erasures"))["items"]
        assert before <= first["timestamp"] < second["timestamp"] <= time.time()
        assert erased(client, after=first["timestamp"]) == ["s1"]


def test_an_erasure_reaches_any_table_that_names_users(tmp_path):
    with LiveStore(tmp_path / "live.db") as store:
        with store.database.transaction(writing=True):
            store.database.execute("CREATE TABLE reelkin_later AS SELECT 'a' AS user_id UNION SELECT 'b'")
        store.erase("a", until=0)
        with store.database.transaction():
            assert store.database.execute("SELECT user_id FROM reelkin_later") == [("b",)]


def test_the_log_is_emptied_once_a_long_read_has_ended(site, monkeypatch):
    def on_disk():
        return any(b"western17" in file.read_bytes() for file in site.folder.path.glob("live.db-wal"))

    monkeypatch.setattr("reelkin.live.sqlite._CHECKPOINT_MILLISECONDS", 1)
    with site.client() as client:
        rate(client, "new", "western17")
        with closing(sqlite3.connect(site.folder.path / "live.db")) as reader:
            reader.executescript("BEGIN; SELECT * FROM reelkin_head")
            ok(client.delete("/users/new"))
            assert on_disk()
        eventually(lambda: not on_disk())


@pytest.mark.parametrize("trouble", ["quiet", "rollback", "held back", "failing"])
def test_an_erased_user_has_left_every_version_after_three_checks(site, trouble, tmp_path, monkeypatch):
    def build(*options, rows=None):
        return site.build("--space=cosine", *options, rows=rows or [*planted_ratings(), (GONE, "space0", 4, THEN)])

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    other_input = [*planted_ratings(), ("mistake", "space0", 4, THEN)] if trouble == "held back" else None
    first = build()
    with site.client() as client:
        if trouble == "held back":
            build(rows=other_input)
            site.folder.roll_back()
        ok(client.delete(f"/users/{GONE}"))
        for _ in range(3):
            if trouble == "failing":
                with pytest.raises(SystemExit):
                    build("--if-changed", rows=[("a", "b", "no number", THEN)])
            elif trouble == "rollback":
                site.folder.roll_back(first)
                build()
            else:
                build("--if-changed", rows=other_input)
        await_model(client, last := site.folder.names()[0])
        files = [*site.folder.path.glob("versions/*/*"), *tmp_path.glob("reelkin-*/*/copy/*")]
        assert [file for file in files if GONE.encode() in file.read_bytes()] == []
        assert (len(history(client, "s0")), history(client, "mistake")) == (11, {})
        if trouble in ("quiet", "held back"):
            assert build("--if-changed", rows=other_input) == last

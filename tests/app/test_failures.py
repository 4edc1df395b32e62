"""Real server processes and a real database, while things go wrong."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count
from threading import Event

import httpx
import psycopg
import pytest

from tests.support.postgresql import PASSWORD
from tests.support.site import KEY, SPACE, eventually, history, listed, metric, ok, refusal

CLOSE = {"Connection": "close"}  # so that the next request may reach another worker


@contextmanager
def in_background(work, threads):
    """Calls `work(number)` over and over. A failure in it fails the test."""
    stop, numbers = Event(), count()

    def repeat():
        while not stop.is_set():
            work(next(numbers))

    with ThreadPoolExecutor(threads) as pool:
        futures = [pool.submit(repeat) for _ in range(threads)]
        try:
            yield
        finally:
            stop.set()
            for future in futures:
                future.result()


def write_until_killed(client, prefix, how_many):
    """The users whose batch of ratings was acknowledged, and all who were sent."""
    acknowledged, sent = [], []

    def write(number):
        sent.append(user := f"{prefix}-{number}")
        with suppress(httpx.TransportError):
            ok(client.post("/ratings", json={"ratings": [{"user": user, "movie": movie} for movie in SPACE]}))
            acknowledged.append(user)

    with in_background(write, threads=4):
        eventually(lambda: len(acknowledged) >= how_many)
        client.process.kill()
    return acknowledged, sent


def test_kills_during_writes_lose_no_acknowledged_rating(site):
    acknowledged, sent = set(), set()
    for kill in range(3):
        with site.server() as client:
            for users, more in zip((acknowledged, sent), write_until_killed(client, kill, 1 + 10 * kill), strict=True):
                users.update(more)
    with site.client() as client:
        for user in sent:
            assert list(history(client, user)) in ([SPACE] if user in acknowledged else [SPACE, []])


def test_two_workers_swap_models_under_load_and_count_every_request(site):
    versions = [site.folder.names()[0], site.build()]
    served = []

    def use(number):
        ok(client.put(f"/users/u{number}/ratings/space0", headers=CLOSE))
        reply = client.get(f"/users/u{number}/recommendations", params={"n": 100}, headers=CLOSE)
        assert "space0" not in listed(reply)
        served.append(reply.json()["model"])

    with site.server(workers=2) as client:
        with in_background(use, threads=4):
            for swap in range(2):
                version = site.folder.roll_back(versions[swap % 2]).version
                eventually(lambda swaps=swap + 2: site.log.read_text().count("Serving model") == 2 * swaps)
                eventually(lambda version=version: served[-5:] == [version] * 5)
        eventually(lambda: metric(client, 'reelkin_recommendations_total{source="personal"}') == len(served))
    log = site.log.read_text()
    assert client.process.exitcode == 0
    assert log.count("Application shutdown complete") == 2
    assert "Traceback" not in log
    assert KEY not in log


def test_while_postgresql_is_down_reads_go_on_and_writes_get_503(built, tmp_path, postgresql, caplog):
    site = built.copy_to(tmp_path, database_url=postgresql.new_database())
    with site.client() as client:
        ok(client.put("/users/new/ratings/space0"))
        ok(client.delete("/users/s0"))
        postgresql.stop()
        try:
            assert "database" in refusal(client.put("/users/new/ratings/space1"), 503)
            eventually(lambda: ok(client.get("/readyz"))["database"] == "down")
            assert ok(client.get("/users/new/recommendations"))["source"] == "personal"
            assert (history(client, "new"), history(client, "s0")) == ({"space0": None}, {})
            with pytest.raises(SystemExit, match="can't use the database"):
                site.build()
            with site.client() as late:
                # It could not know who has been erased.
                assert "database" in refusal(late.get("/readyz"), 503)
                postgresql.start()
                eventually(lambda: late.get("/readyz").is_success)
        finally:
            postgresql.start()
        ok(client.put("/users/new/ratings/space1"))
        assert list(history(client, "new")) == ["space0", "space1"]
        assert ok(client.get("/readyz"))["database"] == "up"
    assert "can't use the database" in caplog.text
    assert PASSWORD not in caplog.text


def test_while_sqlite_is_locked_reads_go_on_and_writes_get_503(site, client):
    with closing(sqlite3.connect(site.folder.path / "live.db")) as other, ThreadPoolExecutor() as pool:
        other.execute("BEGIN EXCLUSIVE")
        write = pool.submit(client.put, "/users/new/ratings/space0")
        assert ok(client.get("/users/s0/recommendations"))["source"] == "personal"
        assert not write.done()
        refusal(write.result(), 503)
    ok(client.put("/users/new/ratings/space0"))


def test_with_its_tables_locked_a_server_still_stops_and_a_new_one_opens_its_port(built, tmp_path, postgresql):
    site = built.copy_to(tmp_path, database_url=(url := postgresql.new_database()))
    with psycopg.connect(url) as other, ThreadPoolExecutor() as pool:
        with site.server() as client:
            tables = other.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
            other.execute(f"LOCK TABLE {', '.join(name for (name,) in tables)}")
            write = pool.submit(client.put, "/users/new/ratings/space0")
            eventually(lambda: other.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
            ok(client.get("/users/s0/recommendations"))
            client.process.terminate()
            client.process.join(20)
            assert not client.process.is_alive()
            refusal(write.result(), 503)
        with site.server() as client:
            assert "database" in refusal(client.get("/readyz"), 503)
            other.rollback()
            eventually(lambda: client.get("/readyz").is_success)


def test_a_bad_setting_stops_the_server_in_one_line(site):
    environment = site.environment(database_url="mysql://me:secret@nowhere/db")
    result = subprocess.run([sys.executable, "-c", "import app.main"], env=environment, capture_output=True, text=True)
    assert result.returncode != 0
    assert result.stderr.startswith("error: REELKIN_DATABASE_URL: expected sqlite:///")
    assert result.stderr.count("\n") == 1
    assert "secret" not in result.stderr

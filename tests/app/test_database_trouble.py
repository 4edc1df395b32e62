"""A database that is moved, missed, frozen, pooled or full."""

import asyncio
import os
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import psycopg
import pytest

from app.serving.following import Follower
from app.serving.writing import Writer
from cli import export
from reelkin.base.errors import StoreUnavailableError
from reelkin.data.events import Action
from reelkin.live.model import LiveModel
from reelkin.live.records import Event
from tests.support.site import SPACE, Site, eventually, history, ok, refusal


def database_state(client):
    return ok(client.get("/readyz"))["database"]


def remove(folder):
    """A server may put its note back meanwhile."""
    while folder.exists():
        shutil.rmtree(folder, ignore_errors=True)


@pytest.mark.parametrize("take_away", [remove, lambda folder: folder.rename(folder.with_name("moved"))])
def test_writes_reach_the_next_start_when_the_model_folder_is_replaced(built, site, take_away):
    with site.client() as one, site.client() as other:
        ok(one.put("/users/new/ratings/space0"))
        ok(one.delete("/users/s0"))
        take_away(site.folder.path)
        refusal(one.put("/users/new/ratings/space1"), 503)
        assert (database_state(one), history(one, "new")) == ("down", {"space0": None})
        assert not site.folder.path.exists()
        built.copy_to(site.path)
        eventually(lambda: one.put("/users/new/ratings/space2").is_success)
        eventually(lambda: other.put("/users/new/ratings/space3").is_success)
        eventually(lambda: database_state(one) == database_state(other) == "up")
    with site.client() as client:
        assert (list(history(client, "new")), history(client, "s0")) == (["space0", "space2", "space3"], {})


def test_writes_follow_a_link_to_the_model_folder(built, tmp_path):
    for name in ("blue", "green"):
        built.copy_to(tmp_path / name)
    (tmp_path / "models").symlink_to("blue/models")
    with Site(tmp_path).client() as client:
        ok(client.put("/users/new/ratings/space0"))
        (tmp_path / "models").unlink()
        (tmp_path / "models").symlink_to("green/models")
        eventually(lambda: client.put("/users/new/ratings/space1").is_success)
    live = LiveModel.read_once(built.folder.load_current(), Site(tmp_path / "green").load_settings())
    assert len(live.facts("new")) == 2


def test_a_command_without_the_servers_database_stops(site, tmp_path, database_url, monkeypatch):
    with site.client():
        pass  # which leaves a database in the model folder
    (tmp_path / "elsewhere").mkdir()
    shutil.copy(site.folder.path / "live.db", tmp_path)
    monkeypatch.chdir(tmp_path)
    right = Site(site.path, database_url=database_url or "sqlite:///live.db")
    with right.client() as client:
        ok(client.delete("/users/s0"))

    monkeypatch.chdir("elsewhere")
    for wrong in (site, Site(site.path, database_url="sqlite:///live.db")):
        with pytest.raises(SystemExit, match="REELKIN_DATABASE_URL"):
            wrong.build()
    monkeypatch.setenv("REELKIN_MODEL_DIR", str(site.folder.path))
    with pytest.raises(SystemExit, match="REELKIN_DATABASE_URL"):
        export.main(["lists.csv"])
    monkeypatch.chdir(tmp_path)
    right.build()
    assert "s0" not in list(site.folder.load_current().model.data.users)

    (site.folder.path / "DATABASE").unlink()
    (site.folder.path / "live.db").unlink()
    with pytest.raises(SystemExit, match="REELKIN_DATABASE_URL"):
        site.build()


def test_a_server_that_cannot_write_to_the_model_folder_still_stops_such_a_command(site, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (site.folder.path / "DATABASE").mkdir()  # which even root can't replace with a file
    with site.client(database_url=f"sqlite:///{tmp_path}/apart.db"):
        pass
    with pytest.raises(SystemExit, match=r"apart\.db.*REELKIN_DATABASE_URL"):
        site.build()


def test_the_default_database_may_be_deleted_on_purpose(site):
    with site.client() as client:
        ok(client.delete("/users/s0"))
    site.build()
    for file in site.folder.path.glob("live.db*"):
        file.unlink()
    site.build()
    assert "s0" in list(site.folder.load_current().model.data.users)


def test_a_frozen_backend_is_replaced(built, tmp_path, postgresql):
    url = postgresql.new_database()
    query = "SELECT pid FROM pg_stat_activity WHERE application_name = 'reelkin' AND datname = current_database()"
    with built.copy_to(tmp_path, database_url=url).client() as client, psycopg.connect(url, autocommit=True) as other:
        backends = eventually(lambda: len(found := other.execute(query).fetchall()) == 2 and found)
        for (backend,) in backends:
            os.kill(backend, signal.SIGSTOP)
        try:
            ok(client.put("/users/new/ratings/space0"))
        finally:
            for (backend,) in backends:
                os.kill(backend, signal.SIGCONT)
        assert history(client, "new") == {"space0": None}


def test_every_write_goes_through_pgbouncer(built, tmp_path, postgresql):
    with postgresql.pooled(postgresql.new_database()) as url:
        site = built.copy_to(tmp_path, database_url=url)
        with site.client() as one, site.client() as other, ThreadPoolExecutor(4) as pool:
            writes = [
                (client, f"/users/{user}/ratings/{movie}")
                for movie in SPACE
                for user, client in enumerate((one, other))
            ]
            list(pool.map(lambda write: ok(write[0].put(write[1])), writes))
            eventually(lambda: set(history(one, 1)) == set(history(other, 0)) == set(SPACE))
        site.build()


def test_a_full_disk_is_a_database_that_is_down(site):
    with site.server() as client:
        server = psutil.Process(client.process.pid)
        server.rlimit(psutil.RLIMIT_FSIZE, (200_000, psutil.RLIM_INFINITY))
        statuses = [client.put(f"/users/u{number}/ratings/space0").status_code for number in range(30)]
        assert set(statuses) == {200, 503}
        for _ in range(100):
            assert database_state(client) == "down"
        server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        eventually(lambda: database_state(client) == "up")
        assert [200 if history(client, f"u{number}") else 503 for number in range(30)] == statuses


def test_waiting_writes_share_a_commit_and_fail_alone(site):
    def write_together(users):
        return asyncio.gather(
            *(writer.write([Event(user, "space0", Action.LIKE)]) for user in users), return_exceptions=True
        )

    async def scenario():
        async with follower.running():
            follower.serve(follower.prepare(site.folder.load_current()))
            with closing(sqlite3.connect(site.folder.path / "live.db")) as database:
                database.executescript("""
                    CREATE TABLE commits (position);
                    CREATE TRIGGER noted AFTER UPDATE OF position ON reelkin_head
                    BEGIN INSERT INTO commits VALUES (1); END;
                    CREATE TRIGGER refused BEFORE INSERT ON reelkin_events WHEN new.user_id = 'bad'
                    BEGIN SELECT raise(ABORT, 'refused'); END""")
                assert await write_together("abcdefgh") == [None] * 8
                assert database.execute("SELECT count(*) FROM commits").fetchone() == (1,)
            return await write_together(["before", "bad", "after"])

    follower = Follower(site.load_settings())
    writer = Writer(follower)
    assert list(map(type, asyncio.run(scenario()))) == [type(None), StoreUnavailableError, type(None)]
    assert [bool(len(follower.live.facts(user))) for user in ("before", "bad", "after")] == [True, False, True]

"""One suite, on SQLite and on PostgreSQL."""

import fcntl
import json
import math
import shutil
import struct
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from alembic import command, config
from sqlalchemy import NullPool, create_engine, text

from offline.live_merge import LiveMerge
from reelkin.base.errors import StoreUnavailableError
from reelkin.data.events import Action
from reelkin.live import schema
from reelkin.live.backups import back_up, restore
from reelkin.live.model import LiveModel
from reelkin.live.records import Arrival, Event
from reelkin.live.store import LiveStore
from reelkin.live.tallies import Tally, last_tallies
from tests.support.site import Site


@pytest.fixture
def settings(tmp_path, database_url):
    return Site(tmp_path, model_dir=tmp_path, database_url=database_url).load_settings()


@pytest.fixture
def store(settings):
    with LiveStore(settings) as store:
        yield store


@pytest.fixture(scope="module")
def version(built):
    return built.folder.load_current()


def rate(store, *users, movie="space0", stars=4.0, time=None):
    return store.write([Arrival(Event(user, movie, Action.WATCH, stars, time), now=100) for user in users])


def stars_of(live, user):
    history = live.history(user)
    stars = [None if math.isnan(value) else value for value in history.stars.tolist()]
    return dict(zip(map(live.catalog.id, history.movies.tolist()), stars, strict=True))


def users_after(store, position):
    with store.reading() as snapshot:
        return [user for entries in snapshot.entries(position) for user in entries.users]


def execute(store, statement):
    with store.database.transaction(writing=True):
        return store.database.execute(statement)


@contextmanager
def old_database(settings, revision):
    place = settings.database
    with create_engine(f"sqlite:///{place}" if isinstance(place, Path) else place, poolclass=NullPool).begin() as old:
        migrations = config.Config(attributes={"connection": old})
        migrations.set_main_option("script_location", str(Path(schema.__file__).with_name("migrations")))
        command.upgrade(migrations, revision)
        yield old


def test_a_follower_reads_only_what_changed(store):
    position = rate(store, "early", "again").after
    rate(store, "it's é/東 100% ?")
    rate(store, "again", stars=2)
    assert users_after(store, position) == ["it's é/東 100% ?", "again"]
    position = rate(store, "retried", time=7).after
    assert rate(store, "retried", time=7).after == position


def test_a_batch_that_fails_part_way_stores_nothing(store):
    execute(store, "CREATE UNIQUE INDEX one_user_a_movie ON reelkin_events (movie_id)")
    arrivals = [Arrival(Event(user, "x", Action.LIKE), 1) for user in "ab"]
    with pytest.raises(StoreUnavailableError):
        store.write(arrivals, {("x", "year"): 1}, [("day", Tally(1))])
    with store.reading() as snapshot:
        assert (snapshot.fields(0), list(snapshot.entries(0))) == ([], [])
    assert not last_tallies(store.database, 1)


def test_scores_add_up_and_are_no_change_to_follow(store):
    store.write(tallies=[("2026-01-01", (3, 2, 1, 0)), ("2026-01-02", (1, 0, 0, 0))])
    commit = store.write(tallies=[("2026-01-02", (1, 1, 0, 0))])
    assert last_tallies(store.database, 5) == {"2026-01-01": (3, 2, 1, 0), "2026-01-02": (2, 1, 0, 0)}
    assert commit.after == commit.before


def test_a_follower_misses_none_of_many_writers_who_all_start_on_an_empty_database(settings, version):
    def write(writer):
        with LiveStore(settings) as store:
            for number in range(20):
                rate(store, "all", f"{writer}-{number}", movie=f"{writer}-{number}")
                if number % 10 == 0:
                    store.erase("gone", until=0)  # which is a checkpoint too

    live = LiveModel(version)
    with ThreadPoolExecutor(4) as pool, LiveStore(settings) as follower:
        writers = [pool.submit(write, writer) for writer in range(4)]
        finished = False
        while not finished:
            finished = all(writer.done() for writer in writers)
            live = live.caught_up(follower)
    assert [writer.exception() for writer in writers] == [None] * 4
    assert (len(stars_of(live, "all")), live.changed_users) == (80, 81)


def test_a_backlog_of_several_chunks_is_read_whole(store, version, monkeypatch):
    monkeypatch.setattr("reelkin.live.snapshot._CHUNK", 2_100)
    users = [f"u{number}" for number in range(4_200)]
    rate(store, *users)
    live = LiveModel(version).caught_up(store)
    assert set(live.user_ids()) - set(version.model.data.users) == set(users)
    assert all(stars_of(live, user) == {"space0": 4} for user in users[::100])


def test_a_database_of_the_first_release_keeps_everything(settings, version):
    def record(erased=False, **ratings):
        return json.dumps({"erased": erased, "ratings": ratings})

    rated, removed, watched, *others = stars_of(LiveModel(version), "s0")
    now = 1.8e9
    users = [
        ("s0", None, record(**{rated: [2, 5, now], removed: [None, None, now], watched: [None, now, None]})),
        ("s1", int(now * 1e6), record(True, space1=[4.5, 7, None], space0=[4, 7, None])),
    ]
    with old_database(settings, "0001") as old:
        old.execute(text(f"INSERT INTO reelkin_head VALUES ('old', {now * 1e6:.0f})"))
        for user, erased, saved in users:
            values = {"user": user, "erased": erased, "record": saved}
            old.execute(text("INSERT INTO reelkin_users VALUES (:user, 1, :erased, :record)"), values)
        old.execute(text("INSERT INTO reelkin_movies VALUES ('fresh', 2, :record)"), {"record": '{"title":"Fresh"}'})

    live = LiveModel.read_once(version, settings)
    rebuilt = LiveMerge(settings, None).merge(version.model.data).dataset()
    assert list(stars_of(live, "s0")) == [rated, *others, watched]
    assert (stars_of(live, "s0")[rated], stars_of(live, "s0")[watched]) == (2, None)
    assert list(stars_of(live, "s1").items()) == [("space1", 4.5), ("space0", 4)]
    assert live.catalog.movie(live.catalog.row("fresh")).title == "Fresh"
    assert rebuilt.catalog.movie(rebuilt.movies.row("fresh")).title == "Fresh"
    for user in ("s0", "s1"):
        assert [rebuilt.movies[row] for row in rebuilt.ratings.history(rebuilt.users.row(user)).movies] == [
            *stars_of(live, user)
        ]


def test_what_the_second_release_handed_over_stays_handed_over(settings, version, tmp_path):
    manifest = version.manifest.model_copy(update={"format": 2})
    stamp, (replaced, *_) = round(manifest.created_at.timestamp() * 1e6), stars_of(LiveModel(version), "s0")
    entries = [
        ("open", "space0", (1, math.nan, 5, -math.inf), 0),
        ("agreed", "space0", (0, 4, 5, -math.inf), -stamp),
        ("yielded", "space0", (0, 4, 5, -math.inf), stamp),
        ("rolled back", "space0", (0, 4, 5, -math.inf), stamp + 1),
        ("s0", replaced, (0, 1.5, 5, 2e9), 0),
    ]
    with old_database(settings, "0002") as old:
        old.execute(text("INSERT INTO reelkin_head VALUES ('old', 9, 'served')"))
        old.execute(text("INSERT INTO reelkin_fields VALUES (9, 'space2', 'hidden', 'true', -1)"))
        for at, (user, movie, entry, settled) in enumerate(entries, 1):
            packed = b64encode(struct.pack("<Bfdd", *entry)).decode()
            values = {"at": at, "user": user, "movie": movie, "entry": packed, "settled": settled}
            old.execute(text("INSERT INTO reelkin_entries VALUES (:at, :user, :movie, :entry, :settled)"), values)
    back_up(settings, tmp_path / "before the upgrade")
    restore(settings, tmp_path / "before the upgrade")

    live, rebuilt = (
        LiveModel.read_once(version, settings),
        LiveMerge(settings, manifest).merge(version.model.data).dataset(),
    )
    assert (live.facts("open")["progress"], stars_of(live, "s0")[replaced]) == (pytest.approx(0.1), 1.5)
    assert set(rebuilt.users) - set(version.model.data.users) == {"open", "rolled back"}
    assert (rebuilt.handover.positions.tolist(), rebuilt.catalog.hidden.any()) == ([2, 3, 9], False)


def test_a_database_of_a_newer_release_is_refused(store, settings, version):
    execute(store, "UPDATE reelkin_schema SET version_num = '9999'")
    with pytest.raises(StoreUnavailableError, match="newer Reelkin"):
        LiveModel.read_once(version, settings)


def test_a_follower_starts_afresh_when_the_database_is_emptied(store, version):
    rate(store, "before")
    store.write(fields={("fresh", "listed"): True})
    live = LiveModel(version).caught_up(store)
    for table in ("head", "events", "fields"):
        execute(store, f"DELETE FROM reelkin_{table}")
    with pytest.raises(StoreUnavailableError):
        live.caught_up(store)
    rate(store, "after")
    live = live.caught_up(store)
    assert (stars_of(live, "before"), stars_of(live, "after"), live.catalog.row("fresh")) == ({}, {"space0": 4}, None)


def test_a_follower_notices_a_restored_backup_though_it_has_been_written_to_since(store, version):
    backed_up = rate(store, "kept").after
    rate(store, "lost")
    live = LiveModel(version).caught_up(store)
    execute(store, "DELETE FROM reelkin_events WHERE user_id = 'lost'")
    execute(store, f"UPDATE reelkin_head SET position = {backed_up}")
    store.write([Arrival(Event("since", "space0", Action.LIKE), 1)], followed=live.position)
    assert set(live.caught_up(store).user_ids()) - set(version.model.data.users) == {"kept", "since"}


@pytest.mark.parametrize("database_url", [""])
def test_a_model_takes_in_whatever_backup_is_restored(settings, version, tmp_path):
    with LiveStore(settings) as store:
        rate(store, "older")
    shutil.copy(tmp_path / "live.db", tmp_path / "older")
    with LiveStore(settings) as store:
        rate(store, "newer")
        store.erase("s0", until=2e9)
    shutil.copy(tmp_path / "live.db", tmp_path / "newer")

    shutil.copy(tmp_path / "older", tmp_path / "live.db")
    with LiveStore(settings) as store:
        rate(store, "between")
        built = version._replace(manifest=version.manifest.model_copy(update={"live": store.take_mark()}))
    assert LiveModel.read_once(built, settings).changed_users == 0
    shutil.copy(tmp_path / "newer", tmp_path / "live.db")
    with LiveStore(settings) as store:
        rate(store, "since")
    live = LiveModel.read_once(built, settings)
    assert [stars_of(live, user) for user in ("newer", "since", "s0")] == [{"space0": 4}, {"space0": 4}, {}]


@pytest.mark.parametrize("database_url", [""])
def test_erasure_leaves_no_rating_in_sqlites_files(store, tmp_path):
    def on_disk():
        return any(b"telltale" in file.read_bytes() for file in tmp_path.iterdir())

    for number in range(300):
        rate(store, "a", movie=f"telltale-{number}")
    assert on_disk()
    store.erase("a", until=0)
    assert not on_disk()


@pytest.mark.parametrize("database_url", [""])
def test_sqlite_commits_and_checkpoints_only_under_the_lock_and_with_a_full_fsync(store, tmp_path):
    def watch(statement):
        if statement == "COMMIT" or "checkpoint" in statement:
            with (tmp_path / "live.db.lock").open() as lock, pytest.raises(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            locked.append(statement.split()[-1])

    assert [execute(store, f"PRAGMA {name}") for name in ("synchronous", "fullfsync")] == [[(2,)], [(1,)]]
    locked = []
    store.database._connection.set_trace_callback(watch)
    rate(store, "a")
    store.erase("a", until=0)
    assert locked == ["COMMIT", "COMMIT", "wal_checkpoint(TRUNCATE)"]

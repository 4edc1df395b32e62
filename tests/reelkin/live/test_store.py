"""One suite, on SQLite and on PostgreSQL."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from reelkin.artifacts.manifest import LiveMark
from reelkin.base.errors import StoreUnavailableError
from reelkin.live import schema
from reelkin.live.model import LiveModel
from reelkin.live.records import Rating, UserRecord
from reelkin.live.store import LiveStore
from tests.support.site import Site


@pytest.fixture
def settings(tmp_path, database_url):
    return Site(tmp_path, model_dir=tmp_path, database_url=database_url).load_settings()


@pytest.fixture
def store(settings):
    with LiveStore(settings) as store:
        yield store


def rate(store, user, movie="space0", stars=4.0):
    store.rate([(user, Rating(movie, stars, None))], now=100)


def stars_of(changes, user):
    return {movie: entry[0] for movie, entry in UserRecord.decode(changes.users[user]).ratings.items()}


def execute(store, statement):
    with store.database.connect() as connection:
        connection.execute(text(statement))


def test_changes_since_a_mark_are_those_written_after_it(store):
    rate(store, "early")
    store.erase("gone")
    mark = store.changes().mark
    assert store.changes(mark) == (mark, {}, [], {})
    rate(store, "it's é/東")
    store.erase("early")
    store.change_movie("x", {"title": "X", "year": 1990})
    store.change_movie("x", {"year": None})
    changes = store.changes(mark)
    assert (stars_of(changes, "it's é/東"), stars_of(changes, "early")) == ({"space0": 4}, {})
    assert (len(changes.users), changes.erased) == (2, ["early"])
    assert changes.movies == {"x": {"title": "X", "year": None}}


def test_the_mark_of_another_store_passes_over_nothing(store):
    rate(store, "a")
    assert list(store.changes(LiveMark(store="another", position=1 << 62)).users) == ["a"]


def test_of_repeats_in_a_batch_the_newest_counts_then_the_last(store):
    given = [Rating("x", 5, 20), Rating("x", 1, 10), Rating("y", 2, None), Rating("y", 3, None)]
    store.rate([("a", rating) for rating in given], now=30)
    assert stars_of(store.changes(), "a") == {"x": 5, "y": 3}


def test_a_batch_that_fails_part_way_stores_nothing(store):
    execute(store, "CREATE UNIQUE INDEX one_user_a_batch ON reelkin_users (position)")
    with pytest.raises(StoreUnavailableError):
        store.rate([(user, Rating("x", 4, 1)) for user in "ab"], now=1)
    assert store.changes().users == {}


def test_a_follower_misses_none_of_many_writers_who_all_start_on_an_empty_database(settings):
    def write(writer):
        with LiveStore(settings) as store:
            for number in range(25):
                store.rate([(user, Rating(f"{writer}-{number}", 4, 1)) for user in ("all", f"{writer}-{number}")], 1)

    seen, mark = {}, None
    with ThreadPoolExecutor(6) as pool, LiveStore(settings) as follower:
        writers = [pool.submit(write, writer) for writer in range(6)]
        finished = False
        while not finished:
            finished = all(writer.done() for writer in writers)
            mark, users, _, _ = follower.changes(mark)
            seen |= users
    assert [writer.exception() for writer in writers] == [None] * 6
    assert len(seen) == 1 + 150
    assert len(UserRecord.decode(seen["all"]).ratings) == 150


def test_the_migrations_give_the_declared_tables(store):
    with store.database.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []


def test_a_database_of_a_newer_release_is_refused(store, settings):
    execute(store, "UPDATE reelkin_schema SET version_num = '9999'")
    with pytest.raises(StoreUnavailableError, match="newer Reelkin"):
        LiveStore.read_once(settings)


def test_an_overlay_starts_afresh_when_the_database_is_emptied(store, built):
    live = LiveModel(built.folder.load_current())
    rate(store, "before")
    store.change_movie("fresh", {})
    live.catch_up(store)
    for table in schema.metadata.tables:
        execute(store, f"DELETE FROM {table}")
    with pytest.raises(StoreUnavailableError):
        live.catch_up(store)
    rate(store, "after")
    live.catch_up(store)
    assert (live.ratings("before"), live.ratings("after")) == ([], [Rating("space0", 4, 100)])
    assert "fresh" not in live.movies.rows


@pytest.mark.parametrize("database_url", [""])
def test_a_write_to_a_restored_backup_comes_after_any_earlier_mark(settings, tmp_path):
    with LiveStore(settings) as store:
        rate(store, "backed up")
    shutil.copy(tmp_path / "live.db", tmp_path / "backup")
    with LiveStore(settings) as store:
        rate(store, "lost")
        mark = store.changes().mark
    shutil.copy(tmp_path / "backup", tmp_path / "live.db")
    with LiveStore(settings) as store:
        rate(store, "restored")
        assert list(store.changes(mark).users) == ["restored"]


@pytest.mark.parametrize("database_url", [""])
def test_erasure_leaves_no_rating_in_sqlites_files(store, tmp_path):
    def on_disk():
        return any(b"telltale" in file.read_bytes() for file in tmp_path.iterdir())

    for number in range(300):
        rate(store, "a", f"telltale-{number}")
    assert on_disk()
    store.erase("a")
    assert not on_disk()

"""Backups. One is a SQLite file with all of the store's tables, whichever database it was taken from."""

import secrets
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import text

from reelkin.artifacts.files import sync
from reelkin.base.errors import InputError, StoreUnavailableError
from reelkin.base.privacy import file_mode
from reelkin.base.settings import Settings
from reelkin.live.database import REVISION
from reelkin.live.erasures import READ_ERASURES, Erasure
from reelkin.live.schema import copy_tables, migrate, revision_of
from reelkin.live.sink import SINKS_TURN
from reelkin.live.sqlite import SQLite
from reelkin.live.store import LiveStore


def back_up(settings: Settings, file: Path) -> int:
    """Of one moment, while writes go on. It migrates nothing, so it can precede an upgrade. Counts the rows."""
    with LiveStore(settings) as store, tempfile.TemporaryDirectory(dir=file.parent, prefix=".partial-") as folder:
        database, draft = store.database, Path(folder, "backup")
        if database.location == str(file.resolve()):
            raise InputError(f"{file} is the database itself: name another file")
        nothing = InputError(f"there is nothing to back up in {database.location}: check REELKIN_DATABASE_URL")
        if store.is_unmade:
            raise nothing
        with database.whole() as source, SQLite(draft).whole(writing=True) as target:
            if (revision := revision_of(source)) is None:
                raise nothing
            if revision > REVISION:
                raise InputError(f"{database.location} was set up by a newer Reelkin: upgrade this one")
            migrate(target, revision)
            count = copy_tables(source, target)
        draft.chmod(file_mode(file.parent))
        draft.replace(file)
        sync(file.parent)
    return count


def restore(settings: Settings, file: Path) -> tuple[int, int]:
    """Replaces the store's contents in one transaction, which running servers follow. Nobody is brought back from
    erasure. Counts the rows, and the erasures that the backup lacked.
    """
    with tempfile.TemporaryDirectory() as folder, LiveStore(settings) as store:
        copy = Path(folder, "backup")  # to be migrated and rid of erased users, which the file must not be
        shutil.copyfile(file, copy)
        if not (_is_sound(copy) and (revision := _revision(copy))):
            raise InputError(f"{file} is damaged, or is not a backup of Reelkin's")
        if revision > REVISION:
            raise InputError(f"{file} was made by a newer Reelkin: upgrade this one")
        erasures = store.journal.read()
        if isinstance(place := settings.database, Path):
            place.parent.mkdir(parents=True, exist_ok=True)
            erasures += _cleared_if_damaged(place)
        with store.database.transaction():  # which sets the tables up
            pass
        with LiveStore(copy) as backup, store.database.whole(writing=True) as target:
            position = target.scalar(text("UPDATE reelkin_head SET position = position RETURNING position"))
            target.execute(text(SINKS_TURN))
            repeated = backup.repeat([*erasures, *map(Erasure._make, target.execute(text(READ_ERASURES)))])
            with backup.database.whole() as source:
                count = copy_tables(source, target)
            target.execute(text("UPDATE reelkin_head SET position = :old WHERE position < :old"), {"old": position})
            target.execute(text("UPDATE reelkin_head SET epoch = :epoch"), {"epoch": secrets.randbits(63)})
        store.database.drop_old_pages()
    return count, repeated


def _cleared_if_damaged(file: Path) -> list[Erasure]:
    """Removes a damaged SQLite database with its log, and returns the erasures that could still be read from it."""
    erasures: list[Erasure] = []
    if not (file.exists() and _is_sound(file)):
        with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as database:
            erasures.extend(map(Erasure._make, database.execute(READ_ERASURES)))
        for suffix in ("", "-wal", "-shm"):
            Path(f"{file.resolve()}{suffix}").unlink(missing_ok=True)
    return erasures


def _is_sound(file: Path) -> bool:
    """Any failure but damage is raised."""
    try:
        with closing(sqlite3.connect(file)) as database:
            return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise StoreUnavailableError(f"can't read {file}: {error}") from None
        return False


def _revision(file: Path) -> str | None:
    with SQLite(file).whole() as connection:
        return revision_of(connection)

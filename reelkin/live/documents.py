"""Small named JSON documents, such as pages, with their recent versions.

They are few and seldom change, so they stay out of the store's log: a worker reads them all again when any has changed.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from reelkin.base.errors import InputError
from reelkin.live.database import Database

UNDOABLE = 50  # saves

_COLUMNS = "version, body, saved_at, previous"
_ONE = f"SELECT {_COLUMNS} FROM reelkin_documents WHERE kind = ? AND name = ?"
_CURRENT = f"""
    SELECT kind, name, {_COLUMNS} FROM reelkin_documents AS own WHERE body IS NOT NULL AND version = (
        SELECT max(version) FROM reelkin_documents WHERE kind = own.kind AND name = own.name
    )"""

Key = tuple[str, str]  # a kind and a name


class Document(NamedTuple):
    version: int  # which only ever rises, through a deletion or an undo too
    body: str | None  # None once it is deleted
    saved_at: float
    previous: int | None  # the version that an undo brings back


_UNMADE = Document(0, None, 0, None)


class StaleVersionError(InputError):
    """Someone else has saved since the writer read the document."""


class Documents:
    """One worker's copy of the current ones. Any thread may read `current`, and one may call the methods."""

    def __init__(self, database: Database) -> None:
        self.current: dict[Key, Document] = {}
        self._database = database
        self._seen: object = None

    def follow(self) -> None:
        with self._database.transaction():
            state = self._database.execute("SELECT sum(version), max(saved_at) FROM reelkin_documents")
            if state != self._seen:
                rows = self._database.execute(_CURRENT)
                self.current, self._seen = {(kind, name): Document(*rest) for kind, name, *rest in rows}, state

    def save(self, key: Key, body: str | None, expected: int | None = None) -> Document:
        """None deletes it. `expected` is the version that the writer last saw, or 0 if it saw no such document."""
        with self._changing(key, expected) as latest:
            return latest if body == latest.body else self._add(key, latest, body, latest.version)

    def undo(self, key: Key, expected: int | None = None) -> Document | None:
        """Takes back the last save that is not yet taken back. None if there is none."""
        with self._changing(key, expected) as latest:
            if latest.previous is None:
                return None
            rows = self._database.execute(f"{_ONE} AND version = ?", [*key, latest.previous])
            if latest.previous and not rows:
                return None
            earlier = Document(*rows[0]) if rows else _UNMADE
            return self._add(key, latest, earlier.body, earlier.previous)

    @contextmanager
    def _changing(self, key: Key, expected: int | None) -> Iterator[Document]:
        """A transaction, and the latest version, which nobody else can change meanwhile."""
        with self._database.transaction(writing=True):
            self._database.head(lock=True)
            rows = self._database.execute(f"{_ONE} ORDER BY version DESC LIMIT 1", key)
            latest = Document(*rows[0]) if rows else _UNMADE
            if expected not in (None, latest.version, latest.version if latest.body else 0):
                state = f"saved version {latest.version}" if latest.body else "deleted it"
                raise StaleVersionError(f"someone has {state} meanwhile: read it again")
            yield latest
        self.follow()

    def _add(self, key: Key, latest: Document, body: str | None, previous: int | None) -> Document:
        added = Document(latest.version + 1, body, time.time(), previous)
        insert = f"INSERT INTO reelkin_documents (kind, name, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
        self._database.execute(insert, [*key, *added])
        prune = "DELETE FROM reelkin_documents WHERE kind = ? AND name = ? AND version < ?"
        self._database.execute(prune, [*key, added.version - 2 * UNDOABLE])  # since each undo adds a version too
        return added

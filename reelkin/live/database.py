"""What the live store needs of SQLite and PostgreSQL: transactions that are durable, fail soon and recover.

Statements go straight to the driver, in SQL that both understand, since SQLAlchemy would double the cost of a write.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from reelkin.base.errors import StoreUnavailableError

REVISION = "0002"  # the newest in migrations/versions
VERSION_TABLE = "reelkin_schema"
PATIENCE_SECONDS = 3  # for a connection or a lock


class Database(ABC):
    """One connection, for one thread at a time. It connects, and migrates, at first use and again after a failure."""

    error: type[Exception]  # the driver's
    concatenate: str  # the aggregate that joins texts
    for_update: str  # the clause that locks the rows that are selected
    find_table: str  # the query that gives a row if the table that it is given exists

    _prepared = False

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[None]:
        """One that is not writing sees a snapshot. One that is writing is on disk when the block ends."""
        try:
            if not self._prepared:
                self._prepare()
            with self._transaction(writing=writing):
                yield
        except (self.error, OSError) as error:
            self._prepared = False
            cause = str(error).partition("\n")[0]
            raise StoreUnavailableError(f"can't use the database of live ratings, {self.location}: {cause}") from None

    def head(self, *, lock: bool = False) -> tuple[str, int]:
        """The store's name, and the position of its last change."""
        rows = self.execute(f"SELECT store, position FROM reelkin_head {self.for_update * lock}")
        if not rows:
            raise OSError("it was emptied just now")
        return rows[0]  # type: ignore[no-any-return]

    @property
    @abstractmethod
    def location(self) -> str:
        """With no password."""

    @abstractmethod
    def execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        """Within a transaction. Each `?` takes one of `values`."""

    @abstractmethod
    def close(self) -> None: ...

    def file_identity(self) -> str:
        """What tells it from a copy of itself, where that is known."""
        return ""

    def announce(self, position: int) -> None:  # noqa: B027
        """Within a transaction, sets what `announced` will say once that has committed."""

    def announced(self) -> int:
        """The position of the last write by any process, or 0 if only a query could tell. For any thread; no wait."""
        return 0

    def drop_old_pages(self) -> None:  # noqa: B027
        """Rids the disk of what was deleted, where that can be done."""

    @abstractmethod
    def _transaction(self, *, writing: bool) -> AbstractContextManager[None]: ...

    @abstractmethod
    def _migrate(self) -> None:
        """Any number of processes may do so at once."""

    def _prepare(self) -> None:
        with self._transaction(writing=False):
            exists = self.execute(self.find_table, [VERSION_TABLE])
            revision = max(self.execute(f"SELECT version_num FROM {VERSION_TABLE}") if exists else (), default=[""])[0]
            ready = revision == REVISION and self.execute("SELECT store FROM reelkin_head")
        if revision > REVISION:
            raise OSError("it was set up by a newer Reelkin: upgrade this one")
        if not ready:
            self._migrate()
        self._prepared = True

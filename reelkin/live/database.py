"""What the live store needs of SQLite and PostgreSQL: transactions that are durable, fail soon and recover.

Statements go straight to the driver, in SQL that both understand, since SQLAlchemy would double the cost of a write.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any

from reelkin.base.errors import StoreUnavailableError

if TYPE_CHECKING:
    from sqlalchemy import Connection

REVISION = "0004"  # the newest in migrations/versions
VERSION_TABLE = "reelkin_schema"
PATIENCE_SECONDS = 3  # for a connection or a lock

_STATEMENT_ROWS = 500


class Database(ABC):
    """One connection, for one thread at a time. It connects, and migrates, at first use and again after a failure."""

    error: type[Exception]  # the driver's
    concatenate: str  # the aggregate that joins texts
    for_update: str  # the clause that locks the rows that are selected
    find_table: str  # the query that gives a row if the table that it is given exists
    find_user_tables: str  # the query that names each of Reelkin's tables that has a `user_id`

    is_durable = True  # if set to False before first use, a commit does not wait for the disk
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
            raise self._failure(error) from None

    @contextmanager
    def whole(self, *, writing: bool = False) -> Iterator["Connection"]:
        """The same for long work on whole tables, on a connection of its own. It migrates nothing."""
        try:
            with self._whole(writing=writing) as connection:
                yield connection
        except (self.error, OSError) as error:
            raise self._failure(error) from None

    def head(self, *, lock: bool = False) -> tuple[str, int, int]:
        """The store's name, the position of its last change, and its epoch."""
        rows = self.execute(f"SELECT store, position, epoch FROM reelkin_head {self.for_update * lock}")
        if not rows:
            raise OSError("it was emptied just now")
        return rows[0]  # type: ignore[no-any-return]

    def for_rows(self, statement: str, rows: Sequence[Sequence[object]]) -> list[Any]:
        """Runs a statement that has `VALUES {}` on any number of rows, many at a time."""
        found = []
        for start in range(0, len(rows), _STATEMENT_ROWS):
            some = rows[start : start + _STATEMENT_ROWS]
            places = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            found += self.execute(statement.format(places), list(chain.from_iterable(some)))
        return found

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

    def drop_old_pages(self, *, waiting: bool = True) -> bool:
        """Rids the disk of what was deleted, where that can be done. False if it must be tried again."""
        return True

    @abstractmethod
    def _transaction(self, *, writing: bool) -> AbstractContextManager[None]: ...

    @abstractmethod
    def _whole(self, *, writing: bool) -> AbstractContextManager["Connection"]:
        """Of those that are writing, one runs at a time."""

    def _failure(self, error: Exception) -> StoreUnavailableError:
        self._prepared = False
        cause = str(error).partition("\n")[0]
        return StoreUnavailableError(f"can't use the database of live ratings, {self.location}: {cause}")

    def _prepare(self) -> None:
        with self._transaction(writing=False):
            exists = self.execute(self.find_table, [VERSION_TABLE])
            revision = max(self.execute(f"SELECT version_num FROM {VERSION_TABLE}") if exists else (), default=[""])[0]
            ready = revision == REVISION and self.execute("SELECT store FROM reelkin_head")
        if revision > REVISION:
            raise OSError("it was set up by a newer Reelkin: upgrade this one")
        if not ready:
            from reelkin.live.schema import migrate  # which is slow to import

            with self._whole(writing=True) as connection:
                migrate(connection)
        self._prepared = True

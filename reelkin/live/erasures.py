"""The record of who was erased, which must outlast any accident to the database."""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import orjson

from reelkin.artifacts.files import sync
from reelkin.base.privacy import make_private_file

READ_ERASURES = "SELECT user_id, position, until FROM reelkin_erasures"


class Erasure(NamedTuple):
    user: str
    position: int
    until: float  # what the input dates after this counts

    @property
    def time(self) -> float:
        return time_at(self.position)


def time_at(position: int) -> float:
    """Positions keep up with the clock, in microseconds."""
    return position / 1e6


def not_among(erasures: Iterable[Erasure], known: Iterable[Erasure]) -> list[Erasure]:
    """Each user's last erasure, unless that or a later one is known. Oldest first."""
    by_position = attrgetter("position")
    last, last_known = ({one.user: one for one in sorted(some, key=by_position)} for some in (erasures, known))
    new = (one for user, one in last.items() if user not in last_known or one.position > last_known[user].position)
    return sorted(new, key=by_position)


class Journal:
    """A second record of a SQLite database's erasures, in a file beside it.

    The file gets a new name with each entry. Copying an older folder over this one overwrites the database, but it can
    only add a file to the journal.
    """

    def __init__(self, database: Path | None) -> None:
        """With no database file, it keeps nothing."""
        self._database = database

    @property
    def is_kept(self) -> bool:
        return self._database is not None

    def read(self) -> list[Erasure]:
        while True:
            with suppress(FileNotFoundError):  # it was renamed just now
                lines = [line for file in self._files() for line in file.read_bytes().splitlines()]
                break
        erasures = []
        for line in lines:
            with suppress(ValueError):  # an empty line, or one that a crash cut short
                erasures.append(Erasure(*orjson.loads(line)))
        return erasures

    def add(self, erasures: Sequence[Erasure]) -> None:
        """Call with the database's lock, which keeps other writers out."""
        if self._database is None or not erasures:
            return
        path = Path(f"{self._database}.erasures-{secrets.token_hex(8)}")
        if files := self._files():
            files[0].rename(path)
        make_private_file(path)
        with path.open("ab") as file:
            file.writelines(b"\n" + orjson.dumps(tuple(erasure)) for erasure in erasures)
        sync(path, path.parent)

    def _files(self) -> list[Path]:
        if self._database is None:
            return []
        prefix = f"{self._database.name}.erasures-"
        return [path for path in self._database.parent.glob("*.erasures-*") if path.name.startswith(prefix)]

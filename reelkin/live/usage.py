"""A note in the model folder of which database its server uses, so that a build or an export can't miss it."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import orjson
import xxhash

from reelkin.artifacts.manifest import LiveMark
from reelkin.base.errors import InputError
from reelkin.base.settings import DEFAULT_DATABASE, Settings
from reelkin.live.store import LiveStore

_NOTE = "DATABASE"

_log = logging.getLogger(__name__)


class _Usage(NamedTuple):
    """Either shows a database to be the same, since a file or a host may go by several names."""

    location: str  # a file in the model folder is named from there, since the folder may move
    origin: str  # as `Snapshot.origin`


class UsageNote:
    """Where the server can't write to the model folder, it leaves the note in the temporary folder."""

    def __init__(self, settings: Settings, store: LiveStore) -> None:
        self._settings, self._store = settings, store
        self._left = self._warned = False

    def leave(self, origin: str) -> None:
        """For the server. Cheap when the note is there already, so it can be called for as long as that runs."""
        found = self._read() if self._left else None
        if (found and found.origin == origin) or not self._settings.model_dir.is_dir():
            return
        self._left = any(_write(place, _Usage(self._location, origin)) for place in self._places())
        if not (self._left or self._warned):
            self._warned = True
            _log.warning(
                "Neither the model folder nor the temporary folder can take a note of which database is in use"
            )

    def check(self, mark: LiveMark | None) -> None:
        """For commands. Where no server has left a note, the current model's mark shows that there is a database."""
        store, origin = None, None
        if not self._store.is_unmade:
            with self._store.reading() as snapshot:
                store, origin = snapshot.mark.store, snapshot.origin
        if used := self._read():
            if used.location == self._location or used.origin == origin:
                return
            cause = f"the server keeps live ratings and erasures in {_described(used.location)}"
        elif mark and mark.store != store and not (store and self._settings.database_url):
            cause = "the current model was built with a database of live ratings and erasures"
        else:
            return
        raise InputError(
            f"{cause}, and this command would miss them, since it looks in {_described(self._location)}: give it the "
            "server's REELKIN_DATABASE_URL. If the database has changed on purpose, start the server on it first"
        )

    @property
    def _location(self) -> str:
        return self._store.database.location.removeprefix(f"{self._settings.model_dir.resolve()}/")

    def _places(self) -> Iterator[Path]:
        folder = self._settings.model_dir.resolve()
        yield folder / _NOTE
        with suppress(FileNotFoundError):  # there is no temporary folder
            yield Path(tempfile.gettempdir(), f"reelkin-{xxhash.xxh3_64_hexdigest(bytes(folder))}.database")

    def _read(self) -> _Usage | None:
        """The newer of the two."""
        notes = []
        for place in self._places():
            with suppress(OSError, ValueError, TypeError, KeyError):
                note = orjson.loads(place.read_bytes())
                notes.append((place.stat().st_mtime, _Usage(note["location"], note["origin"])))
        return max(notes)[1] if notes else None


def _write(place: Path, usage: _Usage) -> bool:
    try:
        with tempfile.TemporaryDirectory(dir=place.parent, prefix=f".{_NOTE}") as folder:
            draft = Path(folder, _NOTE)
            draft.write_bytes(orjson.dumps(usage._asdict()))
            draft.replace(place)
    except OSError:
        return False
    return True


def _described(location: str) -> str:
    return f"{location} in the model folder" if location == DEFAULT_DATABASE else location

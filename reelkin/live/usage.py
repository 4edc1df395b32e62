"""A note in the model folder of which database its server uses, so that a build or an export can't miss it."""

import logging
import tempfile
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
    """Either of them shows a database to be the same: a file or a host may go by several names."""

    location: str  # a file in the model folder is named from there, since the folder may move
    origin: str  # as `Snapshot.origin`


class UsageNote:
    """Where the server can't write to the model folder, it leaves the note in the temporary folder."""

    def __init__(self, settings: Settings, store: LiveStore) -> None:
        folder = settings.model_dir.resolve()
        self._store, self._configured = store, settings.database_url is not None
        self._location = store.database.location.removeprefix(f"{folder}/")
        self._file, self._spare_name = folder / _NOTE, f"reelkin-{xxhash.xxh3_64_hexdigest(bytes(folder))}.database"
        self._left = False

    def leave(self, origin: str) -> None:
        """For the server. Cheap when the note is there already, so it can be called for as long as that runs."""
        found = self._read() if self._left else None
        if not (found and found.origin == origin) and self._file.parent.is_dir():
            self._left = any(_write(place, _Usage(self._location, origin)) for place in self._places())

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
        elif mark and mark.store != store and not (store and self._configured):
            cause = "the current model was built with a database of live ratings and erasures"
        else:
            return
        raise InputError(
            f"{cause}, and this command would miss them, since it looks in {_described(self._location)}: give it the "
            "server's REELKIN_DATABASE_URL. If the database has changed on purpose, start the server on it first"
        )

    def _places(self) -> list[Path]:
        with suppress(FileNotFoundError):  # there is no temporary folder
            return [self._file, Path(tempfile.gettempdir(), self._spare_name)]
        return [self._file]

    def _read(self) -> _Usage | None:
        """The newer of the two."""
        notes = []
        for place in self._places():
            with suppress(OSError, ValueError, TypeError):
                notes.append((place.stat().st_mtime, _Usage(**orjson.loads(place.read_bytes()))))
        return max(notes)[1] if notes else None


def _write(place: Path, usage: _Usage) -> bool:
    try:
        with tempfile.TemporaryDirectory(dir=place.parent, prefix=f".{_NOTE}") as folder:
            draft = Path(folder, _NOTE)
            draft.write_bytes(orjson.dumps(usage._asdict()))
            draft.replace(place)
    except OSError as error:
        _log.debug("Can't leave a note of the database in %s: %s", place, error)
        return False
    return True


def _described(location: str) -> str:
    return f"{location} in the model folder" if location == DEFAULT_DATABASE else location

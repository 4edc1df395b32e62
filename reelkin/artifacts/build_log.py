"""How the latest builds ended, kept in the model folder so that a server can tell when they fail."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, Field

from reelkin.base.errors import ReelkinError
from reelkin.base.privacy import file_mode

_KILLED = "it was killed, which often means that memory ran out"


class Builds(BaseModel):
    last_success: datetime | None = Field(None, description="Of a build, or of a check that found nothing to build.")
    failures_in_a_row: int = 0
    last_error: str | None = Field(None, description="Null for a public caller, since it may quote the input.")
    under_way: bool = False

    def failed(self, error: str) -> "Builds":
        return Builds(last_success=self.last_success, failures_in_a_row=self.failures_in_a_row + 1, last_error=error)


class BuildLog:
    """Write to it only while holding the model folder for a build."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "BUILDS"

    def read(self) -> Builds:
        try:
            return Builds.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            return Builds()

    @contextmanager
    def recording(self) -> Iterator[None]:
        """A build that is killed can't say so. It leaves `under_way` set, and the next holder counts its failure."""
        before = self.read()
        if before.under_way:
            before = before.failed(_KILLED)
        self._write(before.model_copy(update={"under_way": True}))
        try:
            yield
        except Exception as error:
            expected = isinstance(error, ReelkinError | OSError)
            self._write(before.failed(str(error) if expected else f"{type(error).__name__}; see the build's log"))
            raise
        except KeyboardInterrupt:
            self._write(before)
            raise
        self._write(Builds(last_success=datetime.now(UTC)))

    def note_if_killed(self) -> None:
        if (builds := self.read()).under_way:
            self._write(builds.failed(_KILLED))

    def _write(self, builds: Builds) -> None:
        """On a full disk the record stays as it was, and its last success grows old."""
        draft = self._path.with_suffix(".new")
        with suppress(OSError):
            draft.touch(0o600)
            draft.write_text(builds.model_dump_json(), encoding="utf-8")
            draft.chmod(file_mode(draft.parent))
            draft.replace(self._path)

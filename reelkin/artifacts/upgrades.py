"""Opens a version of an older format by fitting it again, from the ratings and the catalog that it holds."""

import logging
import subprocess
from pathlib import Path

from filelock import FileLock

from reelkin.artifacts import files
from reelkin.artifacts.manifest import FORMAT
from reelkin.base.errors import ModelError
from reelkin.base.shell import own_module

UPGRADED = f"format-{FORMAT}"  # the folder of the refitted version, inside that of the original

_log = logging.getLogger(__name__)


def refit(original: Path, target: Path) -> None:
    """One worker starts the fit and the others wait for it. A process of its own keeps that memory out of theirs."""
    manifest = files.verify(original)
    with FileLock(f"{target}.lock"):
        if files.is_sound(target):
            return
        _log.warning(
            "Upgrading model %s from format %d, which takes as long as a build", original.name, manifest.format
        )
        result = subprocess.run(**own_module("offline.upgrading", original, target), capture_output=True, text=True)
    if result.returncode:
        cause = (result.stderr.splitlines() or [f"the fit ended with status {result.returncode}"])[-1]
        raise ModelError(f"model version {original.name} could not be upgraded: {cause.removeprefix('error: ')}")

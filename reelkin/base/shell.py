"""Command lines: for messages to print, which work when pasted from any folder, and for processes of our own."""

import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import distribution, requires
from importlib.util import find_spec
from pathlib import Path


def reelkin_command(*words: str | Path) -> str:
    """`reelkin WORDS`, by its full path if its environment is not activated. A word that is a Path is made absolute."""
    program = Path(sys.executable).with_name("reelkin")
    needs_path = program.exists() and shutil.which("reelkin") != str(program)
    texts = [str(word.absolute()) if isinstance(word, Path) else word for word in words]
    return shlex.join([str(program) if needs_path else "reelkin", *texts])


def install_command(extra: str) -> str:
    """Installs an extra's libraries into this very Python. An environment without pip was made by uv."""
    lines = (line.partition(";") for line in requires("reelkin") or ())
    libraries = [library.strip() for library, _, marker in lines if f"extra == '{extra}'" in marker]
    pip, uv = [sys.executable, "-m", "pip", "install"], ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*(pip if find_spec("pip") else uv), *libraries])


def run_reelkin(*words: str | Path) -> subprocess.CompletedProcess[str]:
    """`reelkin WORDS`, to its end. It imports what this process would, whatever the current folder holds."""
    module = distribution("reelkin").entry_points["reelkin"].module
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.run([sys.executable, "-P", "-m", module, *words], env=environment, capture_output=True, text=True)

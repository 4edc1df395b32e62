"""Who may read the files that hold users' histories: their owner alone, unless their folder is shared with a group.

A folder is shared by its setgid bit (`chmod g+rwxs`), which also gives that group to whatever is made inside it.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path


def folder_mode(parent: Path) -> int:
    """For a folder inside `parent`."""
    mode = parent.stat().st_mode
    return stat.S_IRWXU | (mode & (stat.S_ISGID | stat.S_IRWXG) if mode & stat.S_ISGID else 0)


def file_mode(parent: Path) -> int:
    """For a file inside `parent`."""
    return folder_mode(parent) & 0o660


def make_private_folder(path: Path) -> None:
    """Makes the folder, or corrects the mode of one that is there and ours."""
    mode = folder_mode(path.parent)
    path.mkdir(mode, exist_ok=True)
    if path.stat().st_uid == os.geteuid():
        path.chmod(mode)


def make_private_file(path: Path) -> None:
    """Makes the file, or corrects the mode of one that is there and ours. That one is not opened, since closing a file
    drops every lock that the process has on it, SQLite's included.
    """
    mode = file_mode(path.parent)
    with suppress(FileExistsError):
        path.touch(mode, exist_ok=False)
    found = path.stat()
    if found.st_uid == os.geteuid() and stat.S_IMODE(found.st_mode) != mode:
        path.chmod(mode)

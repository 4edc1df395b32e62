"""Who an export is for, and what they have been sent or shown before."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from offline.exporting import SUFFIXES
from offline.exporting.spreadsheets import unguarded
from reelkin.base.errors import InputError
from reelkin.base.settings import Settings
from reelkin.live.sink import Mark, Sink
from reelkin.live.store import LiveStore

_PAIR = "user", "movie"


def read_users(path: Path) -> list[str]:
    """Each once, in the file's order: from the `user` column of a table, or else from each line."""
    if path.suffix.lower() in SUFFIXES:
        users = _columns(path, ["user"])["user"].to_list()
    else:
        try:
            users = path.read_text(encoding="utf-8-sig").split("\n")
        except UnicodeError:
            raise InputError(f"{path} is not text in UTF-8") from None
    if not (users := list(dict.fromkeys(filter(None, map(str.strip, users))))):
        raise InputError(f"{path} names no user")
    if any("\0" in user for user in users):
        raise InputError(f"{path} is not text in UTF-8")
    return users


def read_sent(paths: Sequence[Path], output: Path) -> pl.DataFrame:
    """The users and movies of these exports, and of those in these folders.

    The `output` need not exist yet. In a folder it is passed over, so that a second run gives what the first did.
    """
    files = []
    for path in paths:
        if path.is_dir():
            tables = (one for one in path.iterdir() if one.suffix.lower() in SUFFIXES)
            files += [one for one in tables if one.resolve() != output.resolve()]
        elif path.exists() or path.resolve() != output.resolve():
            files.append(path)
    nothing = pl.DataFrame(schema=dict.fromkeys(_PAIR, pl.String))
    return pl.concat([nothing, *(_columns(file, _PAIR) for file in files)]).unique()


def read_passed_over(settings: Settings) -> dict[str, str | None]:
    """By user, the summary of what they were shown and did not play."""
    with LiveStore(settings) as store:
        return {} if store.is_unmade else dict(Sink(store.database).news(Mark()).passed)


def _columns(path: Path, names: Sequence[str]) -> pl.DataFrame:
    """As text. A CSV file with a byte order mark was written for a spreadsheet."""
    with path.open("rb") as file:
        is_guarded, columns = file.read(len(BOM_UTF8)) == BOM_UTF8, pl.col(names).cast(pl.String)
    try:
        is_csv = path.suffix.lower() == ".csv"
        table = pl.scan_csv(path, infer_schema=False, glob=False) if is_csv else pl.scan_parquet(path, glob=False)
        if missing := [name for name in names if name not in table.collect_schema()]:
            raise InputError(f"{path} has no column named {missing[0]!r}")
        return table.select(unguarded(columns) if is_guarded else columns).drop_nulls().collect()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"can't read {path}: {str(error).splitlines()[0]}") from None

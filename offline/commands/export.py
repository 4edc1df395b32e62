"""`reelkin export`: every user's list, as the server would give it now, in one file."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl
from typer import Argument, Option

from offline.commands.console import command
from offline.compute.cluster import Scheduler, open_executor
from offline.compute.executor import even_shards
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.errors import InputError
from reelkin.base.ids import Texts
from reelkin.base.settings import load_settings
from reelkin.live.model import LiveModel
from reelkin.recommend.rank import MAX_DEPTH, recommend

# A spreadsheet would run the first kind as a formula. It would retype the others: 007, 1e5, 16 digits, 1-2, TRUE.
_FORMULA = r"^\s*[=+\-@]|^[\t\r']"
_RETYPED = r"(?i)^(true|false|[$€£(]?[\d.,][\d\s.,:/%)-]*(e[+-]?\d+)?\s*([ap]m)?|{day}|{month})$".format(
    day=r"\d{1,2}[ /-](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}([ /-]\d+)?",
    month=r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[ /-]?\d+",
)
_PLAIN_NUMBER = r"^(0|[1-9]\d{0,10})$"  # shown just as it is written


@command("reelkin export")
def main(
    path: Annotated[Path, Argument(metavar="FILE", help="Ending in .parquet or .csv.")],
    n: Annotated[int, Option("-n", "--n", min=1, help="Movies for each user.")] = 10,
    raw: Annotated[bool, Option("--raw", help="For programs: don't guard CSV cells from spreadsheets.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Write every user's top movies, live changes included."""
    kind = path.suffix.lower()
    if kind not in {".parquet", ".csv"}:
        raise InputError(f"{path} must end in .parquet or .csv")
    if not path.parent.is_dir():
        raise InputError(f"can't write {path}: there is no folder {path.parent}")
    if n > MAX_DEPTH:
        raise InputError(f"-n is at most {MAX_DEPTH:,}, not {n:,}")
    settings = load_settings()
    live = LiveModel.read_once(ModelFolder(settings.model_dir).load_current(), settings)
    users, guard = Texts.of(live.user_ids()), kind == ".csv" and not raw
    if not len(users):
        raise InputError("every user has been erased, so there is nothing to export")
    with (
        open_executor(scheduler, settings.model_dir, ".export-") as executor,
        tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as name,
    ):
        parts: list[Path] = []
        for part in executor.map(_lists, even_shards(len(users)), live, users, n, time.time(), guard):
            parts.append(Path(name, f"{len(parts)}.parquet"))
            part.write_parquet(parts[-1], compression="lz4")
        rows, whole = pl.scan_parquet(parts, glob=False), Path(name, "whole")
        if kind == ".csv":
            rows.sink_csv(whole, include_bom=guard)  # without the mark, Excel garbles accents
        else:
            rows.sink_parquet(whole)
        whole.replace(path)
    print(f"Wrote the lists of {len(users):,} users from model {live.manifest.version} to {path}")


def _lists(span: range, live: LiveModel, users: Texts, count: int, now: float, guard: bool) -> pl.DataFrame:
    ids, allowed = [users[row] for row in span], live.movies.allowed()
    lists = [recommend(live.model, live.viewer(user, now), count, allowed) for user in ids]
    lengths = [len(ranked.movies) for ranked in lists]
    listed, places = np.unique(np.concatenate([ranked.movies for ranked in lists]), return_inverse=True)
    movies = [live.movies.details[row] for row in listed]

    def texts(values: Sequence[str | None]) -> pl.Series:
        column = pl.Series(values, dtype=pl.String)
        return _as_text(column) if guard else column

    return pl.DataFrame(
        {
            "user": texts(ids).gather(np.repeat(np.arange(len(ids)), lengths)),
            "rank": np.concatenate([np.arange(1, length + 1, dtype=np.int32) for length in lengths]),
            "movie": texts([movie.id for movie in movies]).gather(places),
            "title": texts([movie.title for movie in movies]).gather(places),
            "year": pl.Series([movie.year for movie in movies], dtype=pl.Int32).gather(places),
            "score": np.concatenate([ranked.scores for ranked in lists]),
        }
    )


def _as_text(cells: pl.Series) -> pl.Series:
    """An apostrophe before each cell that a spreadsheet would not show as it is written."""
    risky = cells.str.contains(_FORMULA) | (cells.str.contains(_RETYPED) & ~cells.str.contains(_PLAIN_NUMBER))
    return ("'" + cells).zip_with(risky.fill_null(False), cells)

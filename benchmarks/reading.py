"""Reading the same ratings from each kind of input: `python -m benchmarks.reading ratings.csv`.

Each figure is of a whole process, which imports the reader, reads, checks and groups by user.
"""

import gzip
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import polars as pl
import psycopg
from typer import Argument, Option

from benchmarks.processes import run_python
from offline.commands.console import command

_TABLE = "reelkin_benchmark"
_CREATE = f"CREATE TABLE {_TABLE} (user_id TEXT, movie_id TEXT, rating REAL, rated_at BIGINT)"
_READ = (
    "import sys; from offline.reading import read_data; from offline.reading.options import DataOptions; "
    "read_data(DataOptions(*sys.argv[1:]))"
)


@command("python -m benchmarks.reading")
def main(
    ratings: Annotated[
        Path, Argument(help="A CSV file with a header, which starts with user, movie, rating and timestamp.")
    ],
    postgresql: Annotated[str | None, Option(metavar="URL", help=f"A database where {_TABLE} may be made.")] = None,
) -> None:
    """Time the reader on files and databases."""
    table = pl.read_csv(ratings, new_columns=["user", "movie", "rating", "timestamp"], extra_columns="ignore")
    with tempfile.TemporaryDirectory() as name, _in_postgresql(table, postgresql) if postgresql else nullcontext():
        inputs = _write_inputs(table, Path(name))
        if postgresql:
            inputs["PostgreSQL"] = [postgresql, f"SELECT * FROM {_TABLE}"]
        print("| Input | Seconds | Peak, GB |\n|---|---|---|")
        for kind, arguments in inputs.items():
            seconds, peak = min(run_python({}, "-c", _READ, *arguments) for _ in range(2))
            print(f"| {kind} | {seconds:.1f} | {peak / 1e9:.2f} |", flush=True)


def _write_inputs(table: pl.DataFrame, folder: Path) -> dict[str, list[Path | str]]:
    rated = pl.int_range(pl.len()) % 2 == 0
    events = table.with_columns(
        rating=pl.when(rated).then("rating"),
        event=pl.when(~rated).then(pl.lit("play")),
        progress=pl.when(~rated).then(0.8),
    )
    table.write_csv(plain := folder / "plain.csv")
    table.with_columns(pl.from_epoch("timestamp")).write_csv(dates := folder / "dates.csv")
    events.write_csv(plays := folder / "plays.csv")
    table.write_parquet(parquet := folder / "table.parquet")
    with plain.open("rb") as source, gzip.open(packed := folder / "packed.csv.gz", "wb", compresslevel=1) as target:
        shutil.copyfileobj(source, target)
    with closing(sqlite3.connect(folder / "site.db")) as database, database:
        database.execute(_CREATE)
        database.executemany(f"INSERT INTO {_TABLE} VALUES (?, ?, ?, ?)", table.iter_rows())
    return {
        "CSV": [plain],
        "CSV, with ISO dates": [dates],
        "CSV, half of it plays": [plays],
        "CSV, gzipped": [packed],
        "Parquet": [parquet],
        "SQLite": [f"sqlite:///{folder}/site.db", f"SELECT * FROM {_TABLE}"],
    }


@contextmanager
def _in_postgresql(table: pl.DataFrame, url: str) -> Iterator[None]:
    with psycopg.connect(url, autocommit=True) as database:
        database.execute(_CREATE)
        try:
            with database.cursor().copy(f"COPY {_TABLE} FROM STDIN CSV HEADER") as copy:
                copy.write(table.write_csv())
            yield
        finally:
            database.execute(f"DROP TABLE {_TABLE}")


if __name__ == "__main__":
    main()

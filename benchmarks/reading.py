"""Time and memory from a ratings file to a Dataset.

python -m benchmarks.reading compare ml-10M100K/ratings.dat   beside a bare Polars read of the same file
python -m benchmarks.reading scale 100000000 --format csv     on a generated file of the Netflix Prize's shape
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from offline.reading import read_data
from offline.reading.options import DataOptions

_USERS, _MOVIES = 480_000, 17_770
_ROUNDS = 7


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def compare(path: Path) -> None:
    """Polars only splits the file into typed columns. Reelkin also checks it, reads the titles and groups by user."""
    colons = path.suffix == ".dat"
    readers = {
        "Polars": lambda: pl.read_csv(path, separator=":" if colons else ",", has_header=not colons),
        "Reelkin": lambda: read_data(DataOptions(path)),
    }
    rounds = [[_timed(read) for read in readers.values()] for _ in range(1 + _ROUNDS)]
    medians = np.median(rounds[1:], axis=0)  # the first round loads the file and the compiled kernels
    for name, (wall, cpu) in zip(readers, medians, strict=True):
        print(f"{name:8} {wall:.2f} s, {cpu:.2f} s of CPU")
    print("Ratio    {:.2f}, {:.2f} in CPU".format(*medians[1] / medians[0]))


def _generate(path: Path, rows: int) -> None:
    """Rows in no order at all, which is the hardest case for grouping."""

    def draw(seed: int, below: int) -> pl.Expr:
        return pl.col("row").hash(seed) % below

    table = pl.LazyFrame().select(row=pl.int_range(rows, dtype=pl.UInt32))
    table = table.select(
        user=draw(1, _USERS), movie=draw(2, _MOVIES), rating=draw(3, 5) + 1, timestamp=draw(4, 2 * 10**8) + 10**9
    )
    table.sink_parquet(path) if path.suffix == ".parquet" else table.sink_csv(path)


def scale(rows: int, extension: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"ratings.{extension}")
        # In a process of its own, so that its memory is not counted.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(_generate, path, rows).result()
        wall, cpu = _timed(lambda: read_data(DataOptions(path)))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        size = path.stat().st_size
    print(f"{rows:,} rows, {size / 1e9:.2f} GB of {extension}")
    print(f"{wall:.1f} s, {cpu:.1f} s of CPU, peak {peak / 1e9:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("compare").add_argument("path", type=Path, help="an unpacked ratings.dat or ratings.csv")
    generated = commands.add_parser("scale")
    generated.add_argument("rows", type=int)
    generated.add_argument("--format", choices=["csv", "parquet"], default="csv")
    arguments = parser.parse_args()
    if arguments.command == "compare":
        compare(arguments.path)
    else:
        scale(arguments.rows, arguments.format)


if __name__ == "__main__":
    main()

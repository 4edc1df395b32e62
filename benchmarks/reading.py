"""Reading a ratings file, beside a bare Polars read of it: `python -m benchmarks.reading ml-10M100K/ratings.dat`.

Polars only splits the file into typed columns. Reelkin also checks it, reads the titles and groups by user.
"""

import argparse
import statistics
import timeit
from pathlib import Path

import polars as pl

from offline.commands.console import Parser, run_command
from offline.reading import read_data
from offline.reading.options import DataOptions

_ROUNDS = 9


def main() -> None:
    parser = Parser(prog="python -m benchmarks.reading", description=__doc__)
    parser.add_argument("path", type=Path, help="an unpacked ratings.dat or ratings.csv")
    run_command(parser, _run, None)


def _run(arguments: argparse.Namespace) -> None:
    path, colons = arguments.path, arguments.path.suffix == ".dat"
    readers = (
        lambda: pl.read_csv(path, separator=":" if colons else ",", has_header=not colons),
        lambda: read_data(DataOptions(path)),
    )
    rounds = [[timeit.timeit(read, number=1) for read in readers] for _ in range(_ROUNDS)]
    bare, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"Polars {bare:.2f} s, Reelkin {ours:.2f} s: {ours / bare:.2f} times as long")


if __name__ == "__main__":
    main()

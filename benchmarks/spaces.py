"""What each space costs to build and to ask, without HTTP: `python -m benchmarks.spaces --ratings PATH`."""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from offline.console import Parser, run_command
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from offline.holdout import stored_viewer
from offline.reading import read_data
from offline.reading.options import DataOptions, add_data_options
from reelkin.neighbors import search_on_one_thread
from reelkin.prediction import predict
from reelkin.ranking import recommend
from reelkin.spaces.base import Viewer
from reelkin.spaces.names import SpaceName

_USERS = 1_000


def main() -> None:
    parser = Parser(prog="python -m benchmarks.spaces", description=__doc__)
    add_data_options(parser)
    parser.add_argument("--spaces", type=SpaceName, choices=list(SpaceName), nargs="+", default=list(SpaceName))
    run_command(parser, _run, None)


def _run(arguments: argparse.Namespace) -> None:
    print("| Space | Read and fit, s | Peak, GB | List, ms (median / p99) | Rating, ms (median / p99) |")
    print("|---|---|---|---|---|")
    for space in arguments.spaces:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # so that each has its own peak
            print(process.submit(_measure, DataOptions.from_arguments(arguments), space).result(), flush=True)


def _measure(options: DataOptions, space: SpaceName) -> str:
    start = time.perf_counter()
    model = fit_model(read_data(options).data, FitOptions(space)).model
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)

    search_on_one_thread()
    ratings, rng = model.data.ratings, np.random.default_rng(0)
    viewers = [stored_viewer(ratings, row)._replace(unchanged=False) for row in rng.choice(ratings.user_count, _USERS)]
    lists = _milliseconds(lambda viewer: recommend(model, viewer, 10), viewers)
    stars = _milliseconds(lambda viewer: predict(model, viewer, viewer.history.movies[:1]), viewers)
    return f"| `{space}` | {seconds:.1f} | {peak / 1e9:.2f} | {lists} | {stars} |"


def _milliseconds(ask: Callable[[Viewer], object], viewers: list[Viewer]) -> str:
    seconds = []
    for viewer in viewers:
        start = time.perf_counter()
        ask(viewer)
        seconds.append(time.perf_counter() - start)
    return " / ".join(f"{1_000 * value:.2f}" for value in np.percentile(seconds, [50, 99]))


if __name__ == "__main__":
    main()

"""Every command and route, in every space, as a table: `python -m benchmarks.breadth --ratings PATH`. Needs wrk."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.processes import run_reelkin, serving
from benchmarks.traffic import microseconds, requests_by_route
from offline.commands.console import Parser, run_command
from reelkin.artifacts.versions import ModelFolder
from reelkin.models.names import SpaceName


def main() -> None:
    parser = Parser(prog="python -m benchmarks.breadth", description=__doc__)
    parser.add_argument("--ratings", required=True, metavar="PATH")
    parser.add_argument("--spaces", type=SpaceName, choices=list(SpaceName), nargs="+", default=list(SpaceName))
    parser.add_argument("--evaluate", action="store_true", help="also time `evaluate` on each space")
    run_command(parser, _run, None)


def _run(arguments: argparse.Namespace) -> None:
    columns = [_measure(arguments.ratings, space, arguments.evaluate) for space in arguments.spaces]
    print("| |", " | ".join(f"`{space}`" for space in arguments.spaces), "|")
    print("|---" * (1 + len(columns)) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")


def _measure(ratings: str, space: SpaceName, evaluate: bool) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"REELKIN_MODEL_DIR": folder}
        seconds, peak = run_reelkin(settings, "build", "--ratings", ratings, "--space", space)
        size = sum(file.stat().st_size for file in Path(folder).rglob("*"))
        figures = {
            "`build`, s": f"{seconds:.1f}",
            "Its peak, GB": f"{peak / 1e9:.2f}",
            "On disk, MB": f"{size / 1e6:,.0f}",
        }
        commands = {"export": ["export", f"{folder}/lists.parquet"], "models list": ["models", "list"]}
        if evaluate:
            commands["evaluate"] = ["evaluate", "--ratings", ratings, "--methods", space]
        for name, words in commands.items():
            figures[f"`{name}`, s"] = f"{run_reelkin(settings, *words)[0]:.1f}"
        traffic = requests_by_route(ModelFolder(Path(folder)).load_current().model)
        with serving(settings):
            pass  # compiles whatever is not yet in the cache of kernels
        with serving(settings) as server:
            figures["Ready, s"] = f"{server.ready_seconds:.1f}"
            timings = {f"{route}, µs": f"{microseconds(server, asked):,.0f}" for route, asked in traffic.items()}
            return figures | {"A worker's private memory, MB": f"{server.private_bytes() / 1e6:.0f}"} | timings


if __name__ == "__main__":
    main()

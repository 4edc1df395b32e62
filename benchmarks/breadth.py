"""Every command, route and option, as a table: `python -m benchmarks.breadth PATH...`. Needs wrk.

Each PATH is ratings that a build can read, such as a folder from `benchmarks.synthetic`, and gets a column.
"""

import tempfile
import time
from pathlib import Path
from typing import Annotated

from typer import Option

from benchmarks.load import load
from benchmarks.processes import run_reelkin, serving
from benchmarks.traffic import Traffic
from offline.commands.console import command
from reelkin.artifacts.versions import ModelFolder
from reelkin.models.names import SpaceName

_CONNECTIONS = 4  # enough to keep a worker busy, and too few for it to refuse costly requests as an overload
_WRITING_CONNECTIONS = 16


@command("python -m benchmarks.breadth")
def main(
    paths: list[Path],
    space: SpaceName = SpaceName.LEARNED,
    evaluate: Annotated[bool, Option("--evaluate", help="Also time `reelkin evaluate`.")] = False,
) -> None:
    """Time every command and route. A route's figure is one second divided by the answers in it."""
    columns = []
    for path in paths:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(_commands(path, space, Path(folder), evaluate) | _routes(Path(folder)))
    print("| |", " | ".join(path.name for path in paths), "|")
    print("|---" * (1 + len(columns)) + "|")
    for name in dict.fromkeys(name for column in sorted(columns, key=len, reverse=True) for name in column):
        print(f"| {name} |", " | ".join(column.get(name, "") for column in columns), "|")


def _commands(ratings: Path, space: SpaceName, folder: Path, evaluate: bool) -> dict[str, str]:
    settings = {"REELKIN_MODEL_DIR": str(folder)}
    seconds, peak = run_reelkin(settings, "build", "--ratings", ratings, "--space", space)
    size = sum(file.stat().st_size for file in folder.rglob("*"))
    figures = {"`build`, s": f"{seconds:.1f}", "Its peak, GB": f"{peak / 1e9:.2f}", "On disk, MB": f"{size / 1e6:,.0f}"}
    commands = {
        "build --if-changed": ["build", "--ratings", ratings, "--space", space, "--if-changed"],
        "export": ["export", folder / "lists.parquet"],
        **({"evaluate": ["evaluate", "--ratings", ratings, "--methods", space]} if evaluate else {}),
    }
    return figures | {f"`{name}`, s": f"{run_reelkin(settings, *words)[0]:.1f}" for name, words in commands.items()}


def _routes(folder: Path) -> dict[str, str]:
    settings, traffic = {"REELKIN_MODEL_DIR": str(folder)}, Traffic(ModelFolder(folder).load_current().model.data)
    with serving(settings):
        pass  # compiles whatever is not yet in the cache of kernels
    with serving(settings) as server:
        figures = {"Ready, s": f"{server.ready_seconds:.1f}"}
        for routes, connections, moment in (
            (traffic.reads(), _CONNECTIONS, "reads"),
            (traffic.writes(), _WRITING_CONNECTIONS, "writes"),
        ):
            for name, requests in routes.items():
                rate = load(server, requests, 1, connections).per_second
                figures[f"{name}, µs"] = f"{1e6 / rate:,.0f}" if rate else "over a second"
                time.sleep(0.3)  # for the requests that wrk left under way
            figures[f"A worker's private memory after these {moment}, MB"] = f"{server.private_bytes() / 1e6:.0f}"
    return figures


if __name__ == "__main__":
    main()

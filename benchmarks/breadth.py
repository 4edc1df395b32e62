"""What every command, route and option costs, as a table: `python -m benchmarks.breadth PATH`.

PATH is ratings that a build can read, such as a folder from `benchmarks.synthetic`. If it is a model folder, a copy is
served, and no command is timed.
"""

import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qs, urlsplit

from typer import Option

from benchmarks.client import RefusedError, Request
from benchmarks.draws import Draws
from benchmarks.processes import Server, copy_of, run_reelkin, serving, settings_for
from benchmarks.reads import reads
from benchmarks.writes import writes
from offline.commands.console import command
from offline.upgrading import upgrade
from reelkin.artifacts.versions import ModelFolder
from reelkin.models.names import SpaceName

_ROUND = 6  # requests between looks at the clock. Those that come in turns of two or three end on a whole turn.
_SETTLING = 0.1  # seconds, for what a worker does after it has replied


@command("python -m benchmarks.breadth")
def main(
    path: Path,
    space: SpaceName = SpaceName.LEARNED,
    evaluate: Annotated[bool, Option("--evaluate", help="Also time `reelkin evaluate`.")] = False,
    text_model: Annotated[str | None, Option(metavar="NAME", help="Build with it, for search by meaning.")] = None,
    seconds: Annotated[float, Option(min=0, max=10, help="Of the worker's CPU time, for each row.")] = 0.4,
    reading: Annotated[str, Option(metavar="PATTERN", help="Time only the reads with such a name.")] = "",
) -> None:
    """Time every command and route. Requests are sent one at a time, each drawn anew."""
    with tempfile.TemporaryDirectory() as folder:
        if not (path / "CURRENT").exists():
            build = [
                "build",
                "--ratings",
                path,
                "--space",
                space,
                *(["--text-model", text_model] if text_model else []),
            ]
            commands = {"build": build, "build --if-changed": [*build, "--if-changed"]}
            commands["export"] = ["export", Path(folder, "lists.parquet")]
            if evaluate:
                commands["evaluate"] = ["evaluate", "--ratings", path, "--methods", space]
            _time_commands(commands, path := Path(folder, "models"))
        with copy_of(path) as models:
            _time_routes(models, seconds, reading)


def _time_commands(commands: dict[str, list[str | Path]], models: Path) -> None:
    print("| Command | Seconds | Peak, GB |\n|---|---|---|")
    for name, words in commands.items():
        seconds, peak = run_reelkin(settings_for(models), *words)
        print(f"| `{name}` | {seconds:.1f} | {peak / 1e9:.2f} |", flush=True)
    print(f"\nThe model takes {sum(file.stat().st_size for file in models.rglob('*')) / 1e6:,.0f} MB on disk.\n")


def _time_routes(models: Path, seconds: float, reading: str) -> None:
    draw = Draws(ModelFolder(models).load_current(upgrade).model.data)
    groups = {"reads": reads(draw), "writes": writes(draw)}
    if reading:
        groups = {"reads": {name: make for name, make in groups["reads"].items() if re.search(reading, name)}}
    with serving(settings_for(models)):
        pass  # compiles whatever is not yet in the cache of kernels
    with serving(settings_for(models)) as server:
        notes, sent = [f"A worker is ready in {server.ready_seconds:.1f} s."], []
        _wait_until_idle(server)
        print("| Request | The worker's CPU time, ms | Median wait, ms |\n|---|---|---|")
        for group, makers in groups.items():
            for name, make in makers.items():
                try:
                    figures = "{:.2f} | {:.2f}".format(*_milliseconds(server, make, seconds, sent))
                except RefusedError as error:
                    figures = f"refused | {str(error).partition(' answered ')[2]}"
                print(f"| {name} | {figures} |", flush=True)
            notes.append(f"After the {group} it has {server.private_bytes() / 1e6:.0f} MB of its own.")
        if not reading and (missing := unasked(server.ask("GET", "/openapi.json"), sent)):
            notes.append(f"Not timed: {', '.join(missing)}.")
    print("\n" + " ".join(notes))


def _wait_until_idle(server: Server) -> None:
    """A worker that starts on a large model goes on to copy it."""
    before = -1.0
    while (now := server.cpu_seconds()) > before + _SETTLING:
        before = now
        time.sleep(1)


def _milliseconds(
    server: Server, make: Callable[[], Request], seconds: float, sent: list[Request]
) -> tuple[float, float]:
    """The mean CPU time, and the median wait."""
    start, waits = server.cpu_seconds(), list[float]()
    while not waits or server.cpu_seconds() < start + seconds:
        requests = [make() for _ in range(_ROUND * (1 + len(waits) // (2 * _ROUND)))]
        sent += requests[:_ROUND]
        waits += map(server.seconds_for, requests)
    time.sleep(_SETTLING)
    return 1000 * (server.cpu_seconds() - start) / len(waits), 1000 * statistics.median(waits)


def unasked(schema: dict[str, Any], requests: Iterable[Request]) -> list[str]:
    """The routes of an OpenAPI schema that got no request, and then the query options that none of them used."""
    asked = [(request.method.lower(), urlsplit(request.path)) for request in requests]
    paths, used = (
        {(method, url.path) for method, url in asked},
        {name for _, url in asked for name in parse_qs(url.query)},
    )
    routes, options = [], set()
    for template, operations in schema["paths"].items():
        pattern = re.compile(re.sub(r"{\w+}", "[^/]+", template))
        for method, operation in operations.items():
            options |= {one["name"] for one in operation.get("parameters", ()) if one["in"] == "query"}
            if not any(method == other and pattern.fullmatch(path) for other, path in paths):
                routes.append(f"{method.upper()} {template}")
    return routes + sorted(options - used)


if __name__ == "__main__":
    main()

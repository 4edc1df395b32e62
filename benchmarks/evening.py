"""A streaming site's evening, on two workers, with an experiment and a rebuild: `python -m benchmarks.evening`."""

import gc
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from benchmarks.audience import IMPRESSIONS, Audience, Outcome
from benchmarks.client import get
from benchmarks.draws import Draws
from benchmarks.processes import run_reelkin, serving, settings_for
from benchmarks.synthetic import SHAPES, ShapeName, write_site
from benchmarks.viewers import HABITS, Action, actions
from benchmarks.writes import PAGE, experiment_on
from offline.commands.console import command
from reelkin.artifacts.versions import ModelFolder

_WORKERS = 2
_CONNECTIONS = 32  # to each worker
_REBUILD_AT = 1 / 3  # of the evening
_LOOKS = 15  # seconds between an operator's
_OPERATOR = "Metrics, report and experiment"


@command("python -m benchmarks.evening")
def main(
    shape: ShapeName = "streaming",
    viewers: Annotated[int, Option(min=100, max=200_000, help="How many are on the site at once.")] = 10_000,
    seconds: Annotated[int, Option(min=1, max=900)] = 120,
) -> None:
    """Print the 99th percentile of each kind of action, the failures, and how many viewers one core serves."""
    with tempfile.TemporaryDirectory() as folder:
        write_site(SHAPES[shape], site := Path(folder, "site"))
        build(site, models := Path(folder, "models"))
        gc.disable()  # so that the collector's pauses here are not taken for the server's
        spend_evening(site, models, viewers, seconds)


def build(site: Path, models: Path) -> None:
    run_reelkin(settings_for(models), "build", "--ratings", site, "--filter-only", "regions")


def spend_evening(site: Path, models: Path, viewers: int, seconds: int) -> None:
    plan = list(actions(Draws(ModelFolder(models).load_current().model.data), viewers, seconds))
    looks = [get("metrics"), get("report"), get("experiments", "evening")]
    plan += [Action(due, _OPERATOR, looks) for due in range(1, seconds, _LOOKS)]
    plan.sort(key=lambda action: action.due)
    with serving(settings_for(models), workers=_WORKERS) as server, ThreadPoolExecutor(1) as builder:
        server.ask("PUT", "/pages/short", PAGE)
        server.ask("PUT", "/experiments/evening", experiment_on("home", "short"))
        first = server.ask("GET", "/model")["version"]
        audience, cpu = Audience(server.spread(_WORKERS, _CONNECTIONS)), server.cpu_seconds()
        building = builder.submit(_rebuild, site, models, audience, began := _REBUILD_AT * seconds)
        outcomes = audience.play(plan)
        cores, memory = (server.cpu_seconds() - cpu) / seconds, server.private_bytes()
        built = building.result()
        enrolled = sum(variant["users"] for variant in server.ask("GET", "/experiments/evening")["variants"])

    _print_table(outcomes, began, built)
    if failures := Counter(one.failure.rpartition(" answered ")[2] for one in outcomes if one.failure):
        sys.exit("\n".join(f"error: {count:,} times {failure}" for failure, count in failures.most_common(5)))
    print(f"\n{viewers:,} viewers took {cores:.2f} cores, so one core at full load serves {viewers / cores:,.0f}.")
    print(f"The larger worker ends with {memory / 1e6:.0f} MB of its own. The experiment has {enrolled:,} users.")
    print(f"The rebuild ran from {began:.0f} s to {built:.0f} s.", end=" ")
    swapped = max((one.due for one in outcomes if one.model == first), default=0)
    if any(one.model and one.due > swapped for one in outcomes):
        print(f"The old model last answered at {swapped:.0f} s.")
    else:
        print("That was too late for the swap to be measured: give more --seconds.")


def _rebuild(site: Path, models: Path, audience: Audience, due: float) -> float:
    """Returns when it ended."""
    audience.wait_until(due)
    build(site, models)
    return audience.now()


def _print_table(outcomes: list[Outcome], began: float, built: float) -> None:
    print("| Action | Count | Failed | Median, ms | p99 | p99 before the rebuild | In it | After it | Slowest |")
    print("|---" * 9 + "|")
    for kind in (*HABITS, IMPRESSIONS, _OPERATOR):
        own = [one for one in outcomes if one.kind == kind]
        waits, phases = (
            np.array([1000 * one.wait for one in own]),
            np.digitize([one.due for one in own], [began, built]),
        )
        parts = [(waits, 50), (waits, 99), *((waits[phases == phase], 99) for phase in range(3)), (waits, 100)]
        figures = " | ".join(f"{np.percentile(part, rank):.1f}" if len(part) else "" for part, rank in parts)
        print(f"| {kind} | {len(own):,} | {sum(bool(one.failure) for one in own)} | {figures} |")


if __name__ == "__main__":
    main()

"""Splits the data, fits each method once on each split, and puts the same cases to all of them."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from offline.evaluation.lists import ListTask
from offline.evaluation.protocols import OUTLINES, Protocol, Rival, obstacle
from offline.evaluation.results import Comparison, Result, Setting
from offline.evaluation.stars import StarsTask
from offline.evaluation.task import Answerer, Task
from offline.evaluation.watches import WatchTask, draw_users
from offline.fitting.holdout import cut_in_time, hold_out_random, hold_out_ratings
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions, Fitted
from reelkin.base.errors import InputError
from reelkin.data.dataset import Dataset
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.model import Model
from reelkin.models.names import Aggregate, SpaceName

Listener = Callable[[str], None]


@dataclass(frozen=True)
class Plan:
    """An empty `protocols`, `methods` or `neighbors` means all that suit."""

    protocols: Sequence[Protocol] = ()
    methods: Sequence[SpaceName | Rival] = ()
    neighbors: Sequence[int] = ()
    aggregates: Sequence[Aggregate] = tuple(Aggregate)
    dimensions: int | None = None
    cases: int = 1_000
    cut: float = 0.9
    seed: int = 0

    @property
    def spaces(self) -> list[SpaceName]:
        return [space for space in SpaceName if not self.methods or space in self.methods]

    def rivals(self, protocol: Protocol) -> list[Rival]:
        return [rival for rival in OUTLINES[protocol].rivals if not self.methods or rival in self.methods]

    def fit_options(self, space: SpaceName) -> FitOptions:
        projects = space in {SpaceName.LEARNED, SpaceName.LPP}
        return FitOptions(space, dimensions=self.dimensions if projects else None, seed=self.seed)


def compare(data: Dataset, plan: Plan, on_stage: Listener = lambda _stage: None) -> list[Comparison]:
    comparisons: list[Comparison] = []
    for train, tasks in _splits(data, _protocols(data, plan, on_stage), plan):
        for protocol in [protocol for protocol, task in tasks.items() if not task.cases]:
            on_stage(f"Skipping {protocol}: the data is too small to hold out a case")
            del tasks[protocol]
        if tasks:
            comparisons += _compare_on(train, tasks, plan, on_stage)
    if not comparisons:
        raise InputError("the data is too small to evaluate: no protocol could hold out a case")
    return comparisons


def _protocols(data: Dataset, plan: Plan, on_stage: Listener) -> set[Protocol]:
    """Refuses a named protocol or baseline that can't run, before anything is fitted."""
    chosen = set()
    for protocol in plan.protocols or [each for each in Protocol if each != Protocol.WATCH_AUC_PUBLISHED]:
        reason = obstacle(protocol, data)
        if not plan.spaces and not plan.rivals(protocol):
            reason = "none of --methods applies to it"
        if reason is None:
            chosen.add(protocol)
        elif plan.protocols:
            raise InputError(f"--protocol {protocol} can't run: {reason}")
        else:
            on_stage(f"Skipping {protocol}: {reason}")
    for rival in Rival:
        homes = [protocol for protocol in Protocol if rival in OUTLINES[protocol].rivals]
        if rival in plan.methods and chosen.isdisjoint(homes):
            raise InputError(f"--methods {rival} applies only to {' and '.join(homes)}, which this run does not have")
    return chosen


def _splits(data: Dataset, wanted: set[Protocol], plan: Plan) -> Iterator[tuple[Dataset, dict[Protocol, Task]]]:
    """Training data, with the tasks that share it. Each split starts from the seed, whatever else is wanted."""
    if Protocol.RANDOM in wanted:
        train, cases = hold_out_random(data.ratings, np.random.default_rng(plan.seed), plan.cases)
        yield replace(data, ratings=train), {Protocol.RANDOM: ListTask(train, cases)}
    if wanted & {Protocol.RETURNING, Protocol.LIVE}:
        train, returning, live = cut_in_time(data.ratings, np.random.default_rng(plan.seed), plan.cases, plan.cut)
        timed = {Protocol.RETURNING: returning, Protocol.LIVE: live}
        yield replace(data, ratings=train), {each: ListTask(train, timed[each]) for each in timed if each in wanted}
    if Protocol.RATINGS in wanted:
        train, held = hold_out_ratings(data.ratings, rng := np.random.default_rng(plan.seed))
        yield replace(data, ratings=train), {Protocol.RATINGS: StarsTask(train, held, rng, plan.cases)}
    if forms := sorted(wanted & {Protocol.WATCH_AUC, Protocol.WATCH_AUC_PUBLISHED}):
        references, queries = draw_users(data, np.random.default_rng(plan.seed))
        asked = references, queries[: plan.cases], plan.seed
        yield references, {form: WatchTask(*asked, published=form != Protocol.WATCH_AUC) for form in forms}


def _compare_on(train: Dataset, tasks: dict[Protocol, Task], plan: Plan, on_stage: Listener) -> list[Comparison]:
    found = {protocol: Comparison(protocol, len(task.cases), task.caveat) for protocol, task in tasks.items()}
    for space in plan.spaces:
        on_stage(f"{' and '.join(tasks)}: {space}")
        start = time.perf_counter()
        fitted = fit_model(train, plan.fit_options(space))
        seconds = time.perf_counter() - start
        for protocol, task in tasks.items():
            for setting, model in _sweep(space, fitted, protocol, plan):
                found[protocol].results.append(_ask(task, task.served(model), setting, seconds))
    for protocol, task in tasks.items():
        for rival in plan.rivals(protocol):
            on_stage(f"{protocol}: {rival}")
            start = time.perf_counter()
            answerer = task.rival(rival)
            found[protocol].results.append(_ask(task, answerer, Setting(rival), time.perf_counter() - start))
    return list(found.values())


def _sweep(name: SpaceName, fitted: Fitted, protocol: Protocol, plan: Plan) -> Iterator[tuple[Setting, Model]]:
    """The one fitted model at each k, ascending. Unless the plan names them, the build's own k is among them."""
    model, predicting = fitted.model, protocol == Protocol.RATINGS
    built = fitted.choices.get("rating_neighbors" if predicting else "neighbors", fitted.choices["neighbors"])
    for count in sorted(set(plan.neighbors or (*OUTLINES[protocol].sweep, built))):
        space = model.space if count == built else model.space.with_neighbors(count)
        if predicting and isinstance(space, ClassicSpace):
            for aggregate in dict.fromkeys(plan.aggregates):
                setting = Setting(name, count, aggregate, count == built and aggregate == space.aggregate)
                yield setting, replace(model, space=replace(space, aggregate=aggregate))
        else:
            yield Setting(name, count, default=count == built), replace(model, space=space)


def _ask(task: Task, answerer: Answerer, setting: Setting, build_seconds: float) -> Result:
    """On one thread, as a server's worker answers. The time is the median, which leaves out compiling."""
    answers, seconds = [], []
    with threadpool_limits(1):
        for case in task.cases:
            start = time.perf_counter()
            answers.append(answerer(case))
            seconds.append(time.perf_counter() - start)
    return Result(setting, task.measure(answers), build_seconds, 1_000 * float(np.median(seconds)))

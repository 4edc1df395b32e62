"""Splits the data, fits each method once on each split, and puts the same cases to all of them."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from offline.evaluation.plan import Plan
from offline.evaluation.protocols import OUTLINES, Baseline, Protocol, obstacle
from offline.evaluation.results import Comparison, Result, Setting
from offline.evaluation.splits import splits
from offline.evaluation.task import Requests, Task
from offline.fitting.model import fit_model
from offline.fitting.options import Fitted, OnStage
from reelkin.base.errors import InputError
from reelkin.data.dataset import Dataset
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.model import Model
from reelkin.models.names import Aggregate, SpaceName


def compare(data: Dataset, plan: Plan, on_stage: OnStage = lambda _stage: None) -> list[Comparison]:
    """In the order of `Protocol`. Saves and dismissals are left out, since neither is a watch to foresee."""
    data, comparisons = replace(data, ratings=data.ratings.watches()), []
    wanted = _protocols(data, plan, on_stage)
    for train, on_offer in splits(data, wanted, plan.cases, plan.cut, plan.seed):
        tasks = {}
        for protocol in (each for each in Protocol if each in wanted and each in on_offer):
            if on_offer[protocol].cases:
                tasks[protocol] = on_offer[protocol]
            else:
                on_stage(f"Skipping {protocol}: the data is too small to hold out a case")
        if tasks:
            comparisons += _compare_on(train, tasks, plan, on_stage)
    if not comparisons:
        raise InputError("the data is too small to evaluate: no protocol could hold out a case")
    return comparisons


def _protocols(data: Dataset, plan: Plan, on_stage: OnStage) -> set[Protocol]:
    """Refuses a named protocol or baseline that can't run, before anything is fitted."""
    chosen = set()
    for protocol in plan.protocols or [each for each in Protocol if each != Protocol.WATCH_AUC_PUBLISHED]:
        reason = obstacle(protocol, data)
        if not plan.spaces and not plan.baselines(protocol):
            reason = "none of --methods applies to it"
        if reason is None:
            chosen.add(protocol)
        elif plan.protocols:
            raise InputError(f"--protocol {protocol} can't run: {reason}")
        else:
            on_stage(f"Skipping {protocol}: {reason}")
    for baseline in Baseline:
        homes = [protocol for protocol in Protocol if baseline in OUTLINES[protocol].baselines]
        if baseline in plan.methods and chosen.isdisjoint(homes):
            raise InputError(f"--methods {baseline} applies only to {', '.join(homes)}, which this run does not have")
    return chosen


def _compare_on(train: Dataset, tasks: dict[Protocol, Task], plan: Plan, on_stage: OnStage) -> list[Comparison]:
    found = {protocol: Comparison(protocol, len(task.cases), task.caveat) for protocol, task in tasks.items()}
    for space in plan.spaces:
        on_stage(f"{', '.join(tasks)}: {space}")
        start = time.perf_counter()
        fitted = fit_model(train, plan.fit_options(space))
        seconds = time.perf_counter() - start
        for protocol, task in tasks.items():
            for setting, model in _sweep(space, fitted, protocol, plan):
                found[protocol].results.append(_ask(task, task.served(model), setting, seconds))
    for protocol, task in tasks.items():
        for baseline in plan.baselines(protocol):
            on_stage(f"{protocol}: {baseline}")
            start = time.perf_counter()
            requests = task.baseline(baseline)
            found[protocol].results.append(_ask(task, requests, Setting(baseline), time.perf_counter() - start))
    return list(found.values())


def _sweep(name: SpaceName, fitted: Fitted, protocol: Protocol, plan: Plan) -> Iterator[tuple[Setting, Model]]:
    """The one fitted model at each k, ascending. Unless the plan names them, the build's own k is among them."""
    model, predicting = fitted.model, protocol == Protocol.RATINGS
    built = fitted.choices.get("rating_neighbors" if predicting else "neighbors", fitted.choices["neighbors"])
    for count in sorted(set(plan.neighbors or (*OUTLINES[protocol].sweep, built))):
        space = model.space if count == built else model.space.with_neighbors(count)
        if predicting and isinstance(space, ClassicSpace):
            for aggregate in dict.fromkeys(plan.aggregates or Aggregate):
                setting = Setting(name, count, aggregate, count == built and aggregate == space.aggregate)
                yield setting, replace(model, space=replace(space, aggregate=aggregate))
        else:
            yield Setting(name, count, default=count == built), replace(model, space=space)


def _ask(task: Task, requests: Requests, setting: Setting, build_seconds: float) -> Result:
    """On one thread, as a server's worker answers. The time is the median, which leaves out compiling."""
    answers, seconds = [], []
    with threadpool_limits(1):
        for ask in requests:
            start = time.perf_counter()
            answers.append(ask())
            seconds.append(time.perf_counter() - start)
    return Result(setting, task.measure(answers), build_seconds, 1_000 * float(np.median(seconds)))

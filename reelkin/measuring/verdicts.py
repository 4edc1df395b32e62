"""From an experiment's figures to a winner, and to sentences that someone can act on."""

import math
from collections.abc import Sequence

from reelkin.data.events import DAY
from reelkin.measuring.experiments import Cohort, Experiment, Outcome, Standing, earlier_looks, look
from reelkin.measuring.sequential import FEWEST_USERS, Lift, growth_needed, is_lopsided

_NEGLIGIBLE = 0.02  # of a lift
_WEEK = 7 * DAY
_UNITS = {"week": _WEEK, "day": DAY, "hour": 3600, "minute": 60}


def outcome_of(experiment: Experiment, cohort: Cohort, now: float, *, final: bool = False) -> Outcome:
    """A `final` verdict is for an experiment that is being stopped, and so does not say to wait."""
    last, lifts = look(experiment, cohort, now)
    winner, verdict = judge(experiment, last.variants, lifts, now - experiment.started, final=final)
    return Outcome(looks=[*earlier_looks(experiment, cohort, now), last], winner=winner, verdict=verdict)


def judge(
    experiment: Experiment, standings: Sequence[Standing], lifts: Sequence[Lift] | None, age: float, *, final: bool
) -> tuple[str | None, str]:
    users, shares = [one.users for one in standings], [one.share for one in experiment.variants]
    if is_lopsided(users, shares):
        return None, _void(standings, shares)
    if lifts is None:
        return None, "It was stopped too early to tell." if final else _too_early(users, age)

    control, *others = (f"“{one.name}”" for one in standings)
    best = max(range(len(lifts)), key=lambda at: (lifts[at].low > 0, lifts[at].estimate))
    name, lift = others[best], lifts[best]
    young = " It has not run for a week yet, and a change can win at first just by being new." * (age < _WEEK)
    if lift.low > 0:
        rivals = [other for other, one in zip(others, lifts, strict=True) if other != name and one.high > lift.low]
        close = f" It has not been shown to beat {' or '.join(rivals)}." if rivals else ""
        verdict = f"Switch to {name}: its users watch {_amount(lift)} than those of {control}.{close}{young}"
        return standings[best + 1].name, verdict
    if all(one.high < 0 for one in lifts):
        whose = f"the users of {name}" + ", the best of the others," * (len(others) > 1)
        return standings[0].name, f"Keep {control}: {whose} watch {_amount(lift)}.{young}"
    if all(one.low > -_NEGLIGIBLE and one.high < _NEGLIGIBLE for one in lifts):
        return None, f"Choose on other grounds: no variant changes watching by as much as {_NEGLIGIBLE:.0%}."

    name, lift = max(zip(others, lifts, strict=True), key=lambda pair: (pair[1].high >= 0, pair[1].estimate))
    most = f"{_percent(lift.high)} more" if math.isfinite(lift.high) else "far more"
    spread = f"the users of {name} watch anywhere from {_percent(lift.low)} less to {most} than those of {control}."
    if final:
        return None, f"It was stopped with no winner: {spread}"
    size = max(abs(lift.estimate / (1 + lift.estimate / 2)) if math.isfinite(lift.estimate) else 2, _NEGLIGIBLE)
    wait = _duration(age * (growth_needed(lift.error, size, len(lifts)) - 1))
    aim = "If the difference stays as it looks, a verdict" if size > _NEGLIGIBLE else "Ruling out a small difference"
    return None, f"No winner yet, so keep it running: {spread} {aim} may take {wait}."


def _void(standings: Sequence[Standing], shares: Sequence[float]) -> str:
    total = sum(one.users for one in standings)
    one, share = min(zip(standings, shares, strict=True), key=lambda pair: pair[0].users / pair[1])
    return (
        f"The result is void, because the split is off its shares: “{one.name}” has {one.users / total:.1%} of the "
        f"users and should have {share:.1%}. Find out how its users get lost, and start a new experiment."
    )


def _too_early(users: Sequence[int], age: float) -> str:
    if not any(users):
        return "It is too early to tell, or to say how long it will take: no user has been enrolled yet."
    if min(users) >= FEWEST_USERS:
        return "It is too early to tell, or to say how long it will take: no enrolled user has watched anything yet."
    wait = _duration(age * (FEWEST_USERS / max(min(users), 0.5) - 1))
    return (
        f"It is too early to tell, so keep it running. Reaching {FEWEST_USERS} users in each variant may take {wait}."
    )


def _amount(lift: Lift) -> str:
    """Of one whose interval lies on one side of 0."""
    if not math.isfinite(lift.high):
        return f"at least {_percent(lift.low)} more"
    least, most = sorted((lift.low, lift.high), key=abs)
    side = "more" if lift.low > 0 else "less"
    return f"{_percent(lift.estimate)} {side} (between {_percent(least)} and {_percent(most)})"


def _percent(lift: float) -> str:
    return f"{abs(lift):,.0%}" if abs(lift) >= 0.1 else f"{abs(lift):.1%}"


def _duration(seconds: float) -> str:
    if seconds > 52 * _WEEK:
        return "over a year at this traffic"
    for unit, length in _UNITS.items():
        if seconds >= 2 * length:
            return f"about {round(seconds / length)} more {unit}s"
    return "another minute or two"

"""What an experiment is, who gets which variant, and what its users' watches add up to."""

import math
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from reelkin.data.events import DAY
from reelkin.measuring.sequential import Lift, Numbers, lifts

BEFORE = 28 * DAY  # the time before enrollment in which a user's activity is measured
MOST_A_DAY = 20  # watches of one user. More are an import or a script.

_LOOKS = 20

Interval = tuple[float, float | None]


class Variant(BaseModel):
    name: str
    share: float = Field(description="Of the users. The shares add up to 1.")
    page: str | None = Field(description="Null for a variant that the site serves itself.")


class Standing(BaseModel):
    name: str
    users: int
    watches_per_user: float = Field(description=f"Since each user's enrollment, and at most {MOST_A_DAY} a day.")
    lift: float | None = Field(
        description="0.1 is 10% more watches than the control, after allowing for how active the users were before. "
        "Null for the control, and while there is too little to go on."
    )
    interval: Interval | None = Field(
        description="Holds the true lift with 95% confidence, however often you look. A null end has no bound yet."
    )


class Look(BaseModel):
    time: float = Field(description="Unix seconds.")
    variants: list[Standing]


class Outcome(BaseModel):
    looks: list[Look]  # oldest first; the last is the result
    winner: str | None
    verdict: str


class Experiment(BaseModel):
    name: str
    page: str
    variants: list[Variant]  # the control first
    started: float  # Unix seconds
    outcome: Outcome | None = None  # once it has been stopped

    @property
    def id(self) -> int:
        """Differs for an experiment that takes the name of a deleted one."""
        return round(self.started * 1e6)

    def variant_for(self, user: str) -> int:
        """The same on any machine, and independent of the user's variant in any other experiment."""
        place = int.from_bytes(blake2b(user.encode(), digest_size=6, salt=self.id.to_bytes(8)).digest()) / 2**48
        for at, variant in enumerate(self.variants):
            if (place := place - variant.share) < 0:
                return at
        return 0


class Cohort(NamedTuple):
    """An experiment's users, and their watches since they were enrolled."""

    variants: NDArray[np.intp]
    enrolled: Numbers  # Unix seconds
    before: Numbers  # their watches in the `BEFORE` seconds up to then
    watchers: NDArray[np.intp]  # for each watch, its user's place in the above
    times: Numbers

    def at(self, time: float) -> tuple[NDArray[np.intp], Numbers, Numbers]:
        """The variants, watches and covariates of those who were enrolled by then.

        Someone who was twice as active, or who has been in for twice as long, is expected to have twice the watches.
        """
        present = self.enrolled <= time
        watches = np.bincount(self.watchers[self.times <= time], minlength=len(present))[present]
        days, before = (time - self.enrolled[present]) / DAY, self.before[present]
        return self.variants[present], watches.astype(np.float64), np.array([before, days, before * days])


def look(experiment: Experiment, cohort: Cohort, time: float) -> tuple[Look, list[Lift] | None]:
    variants, watches, covariates = cohort.at(time)
    count = len(experiment.variants)
    found = lifts(variants, watches, covariates, count)
    users, totals = np.bincount(variants, minlength=count), np.bincount(variants, watches, count)
    standings = [
        Standing(
            name=variant.name,
            users=users.item(at),
            watches_per_user=totals.item(at) / max(users.item(at), 1),
            lift=_finite(found[at - 1].estimate) if found and at else None,
            interval=(round(found[at - 1].low, 4), _finite(found[at - 1].high)) if found and at else None,
        )
        for at, variant in enumerate(experiment.variants)
    ]
    return Look(time=time, variants=standings), found


def earlier_looks(experiment: Experiment, cohort: Cohort, now: float) -> list[Look]:
    """At even steps from the start."""
    return [look(experiment, cohort, time)[0] for time in np.linspace(experiment.started, now, _LOOKS + 1)[1:-1]]


def _finite(lift: float) -> float | None:
    return round(lift, 4) if math.isfinite(lift) else None

"""Simulates experiments that are looked at daily for a month, to show that their verdicts can be trusted.

python -m benchmarks.experiments
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reelkin.data.events import DAY
from reelkin.measuring.experiments import BEFORE, MOST_A_DAY, Cohort
from reelkin.measuring.sequential import is_lopsided, lifts

DAYS = 30


class Site(NamedTuple):
    users: int = 2_000
    lift: float = 0  # of the last variant
    shares: tuple[float, ...] = (0.5, 0.5)
    spread: float = 1.3  # of the logarithm of users' rates. At 1.3, a tenth of the users make half of the watches.
    adjusted: bool = True  # whether what they watched before is known


class Trial(NamedTuple):
    named_a_winner: bool  # at any look
    always_covered: bool
    voided: bool  # at any look
    width: float  # of the last interval


def cohort_of(site: Site, random: np.random.Generator) -> Cohort:
    """Keen users arrive first, a fifth are new to the site, habits drift, and weekends are twice as busy."""
    usual = 0.1 * random.lognormal(0, site.spread, site.users)  # watches a day
    rates = np.minimum(usual * random.lognormal(0, 0.5, site.users), MOST_A_DAY / 4)
    before = random.poisson(np.minimum(usual, MOST_A_DAY) * BEFORE / DAY) * (random.random(site.users) > 0.2)
    enrolled = random.exponential(1 / (0.1 + usual))
    variants = random.choice(len(site.shares), site.users, p=site.shares)
    rates *= 1 + site.lift * (variants == len(site.shares) - 1)
    watchers = np.repeat(np.arange(site.users), random.poisson(2 * rates * DAYS))
    days = random.uniform(0, DAYS, len(watchers))
    kept = (days > enrolled[watchers]) & ((days % 7 >= 5) | (random.random(len(days)) < 0.5))
    return Cohort(variants, DAY * enrolled, 1.0 * before * site.adjusted, watchers[kept], DAY * days[kept])


def trials(site: Site, count: int = 1_000, seed: int = 0) -> Iterator[Trial]:
    random = np.random.default_rng(seed)
    for _ in range(count):
        cohort, won, covered, voided, width = cohort_of(site, random), False, True, False, np.inf
        for day in range(1, DAYS + 1):
            variants, watches, covariates = cohort.at(day * DAY)
            voided |= is_lopsided(np.bincount(variants, minlength=len(site.shares)).tolist(), site.shares)
            if found := lifts(variants, watches, covariates, len(site.shares)):
                won |= any(one.low > 0 for one in found) or all(one.high < 0 for one in found)
                covered &= found[-1].low <= site.lift <= found[-1].high
                width = found[-1].high - found[-1].low
        yield Trial(won, covered, voided, width)


def main() -> None:
    sites = [
        Site(),
        Site(users=300),
        Site(spread=2),
        Site(shares=(0.95, 0.05), spread=2),
        Site(shares=(0.25,) * 4),
        Site(lift=0.3),
        Site(lift=0.3, adjusted=False),
        Site(users=20_000, lift=0.1),
    ]
    for site in sites:
        won, covered, voided, widths = np.array(list(trials(site))).T
        figures = f"a winner {won.mean():.1%}, always covered {covered.mean():.1%}, voided {voided.mean():.1%}"
        print(f"{site}: {figures}, last width {np.median(widths):.1%}", flush=True)


if __name__ == "__main__":
    main()

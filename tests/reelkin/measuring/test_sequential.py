import numpy as np
import pytest

from benchmarks.experiments import Site, trials
from reelkin.data.events import DAY
from reelkin.measuring.experiments import Cohort, Experiment, Variant
from reelkin.measuring.verdicts import outcome_of


def shares_of(site, count):
    won, covered, voided, widths = np.array(list(trials(site, count))).T
    return won.mean(), covered.mean(), voided.mean(), np.median(widths)


def test_a_month_of_daily_looks_seldom_finds_a_difference_that_is_not_there():
    won, _, voided, _ = shares_of(Site(users=400), 1_000)
    assert won <= 0.05
    assert voided <= 0.003


def test_a_planted_lift_is_found_and_stays_within_its_interval():
    won, covered, _, width = shares_of(Site(lift=0.3), 150)
    assert covered >= 0.95
    assert won > 0.6
    assert width < 0.8 * shares_of(Site(lift=0.3, adjusted=False), 20)[3]


def outcome(*watches, days=10, final=False):
    """Of variants a, b and so on with equal shares, given each one's users' watches."""
    variants = [Variant(name=name, share=1 / len(watches), page=None) for name in "abc"[: len(watches)]]
    counts = np.concatenate(watches).astype(int)
    users, watchers = np.zeros(len(counts)), np.repeat(np.arange(len(counts)), counts)
    cohort = Cohort(np.repeat(range(len(watches)), list(map(len, watches))), users, users, watchers, 0.0 * watchers)
    return outcome_of(Experiment(name="x", page="home", variants=variants, started=0), cohort, days * DAY, final=final)


@pytest.mark.parametrize(
    ("watches", "winner", "words"),
    [
        (([1, 3] * 200, [2, 4] * 200), "b", "Switch to “b”: its users watch 50% more (between "),
        (([2, 4] * 200, [1, 3] * 200), "a", "Keep “a”: the users of “b” watch 33% less (between "),
        (([0] * 100, [1] * 100), "b", "its users watch at least"),
        (([1] * 100, [0] * 100), "a", "watch 100% less"),
        (([1, 3] * 200, [2, 4] * 200, [2, 4] * 199 + [9] * 2), "c", "It has not been shown to beat “b”."),
        (([0, 4] * 100, [0, 4] * 90 + [4] * 20), None, "If the difference stays as it looks, a verdict may take about"),
        (([1] * 100, [1] * 99 + [500]), None, "No winner yet"),
        (([4, 5] * 5000, [4, 5] * 5000), None, "Choose on other grounds"),
        (([1] * 10, [9] * 10), None, "Reaching 50 users in each variant may take about 6 more weeks."),
        (([0] * 60, [0] * 60), None, "no enrolled user has watched anything"),
        (([1, 3] * 200, [2, 4] * 100), None, "void, because the split is off its shares: “b” has 33.3% of the users"),
    ],
)
def test_the_verdict_says_what_to_do(watches, winner, words):
    found = outcome(*watches)
    assert words in found.verdict
    assert found.winner == winner
    assert "running" not in outcome(*watches, final=True).verdict


def test_variants_keep_to_their_shares_and_experiments_are_independent():
    variants = [Variant(name="a", share=0.8, page=None), Variant(name="b", share=0.2, page=None)]
    one, other = (Experiment(name="x", page="home", variants=variants, started=started) for started in (1, 2))
    pairs = [2 * one.variant_for(str(user)) + other.variant_for(str(user)) for user in range(10_000)]
    assert np.bincount(pairs) / 10_000 == pytest.approx([0.64, 0.16, 0.16, 0.04], abs=0.015)

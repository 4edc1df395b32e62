import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from offline.evaluation.measures import Measure, auc, mean, root_mean

scores = st.lists(st.integers(0, 5), min_size=1, max_size=6).map(np.array)


def figures(measure):
    return measure.value, measure.low, measure.high


@given(st.lists(st.tuples(scores, scores), min_size=1, max_size=8))
def test_auc_is_pooled_and_counts_a_tie_as_half(cases):
    positives, negatives = zip(*cases, strict=True)
    labels = np.repeat([1, 0], [sum(map(len, positives)), sum(map(len, negatives))])
    assert auc(positives, negatives).value == pytest.approx(
        roc_auc_score(labels, np.concatenate(positives + negatives))
    )


def test_one_value_a_case_gives_students_interval():
    values = np.random.default_rng(0).uniform(1, 2, 12)
    expected = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    assert figures(mean(values[:, None])) == pytest.approx((values.mean(), *expected))
    assert figures(root_mean(values[:, None])) == pytest.approx(np.sqrt([values.mean(), *expected]), abs=0.005)


@pytest.mark.parametrize("lead", [0, 0.002, 0.004, 0.02])
def test_two_methods_differ_when_a_paired_test_says_so(lead):
    rng = np.random.default_rng(0)
    first = rng.uniform(1, 2, 30)
    second = first + rng.normal(lead, 0.01, 30)
    assert mean(first[:, None]).differs_from(mean(second[:, None])) == (scipy.stats.ttest_rel(first, second)[1] < 0.05)


def test_repeating_a_users_answers_adds_no_confidence():
    values = np.random.default_rng(0).random((12, 1))
    assert figures(mean(values.repeat(50, axis=1))) == pytest.approx(figures(mean(values)))


def test_one_case_has_no_interval():
    assert root_mean([np.array([1.0, 7.0])]) == Measure(2.0)


def test_the_auc_interval_holds_the_truth_19_times_in_20():
    rng, held = np.random.default_rng(0), []
    truth = scipy.stats.norm.cdf(1 / 2)  # a gap of 1, over four sources of noise with variance 1
    for _ in range(300):
        positives, negatives = rng.normal(size=(2, 40, 1)) + rng.normal(size=(2, 40, 8))
        found = auc(positives + 1, negatives)
        held.append(found.low <= truth <= found.high)
    assert 0.91 < np.mean(held) < 0.99

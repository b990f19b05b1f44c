import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from tomflow_stats.agreement import agreement, bias_by_length
from tomflow_stats.intervals import balanced_score

JOINT = np.array([[0.2, 0.06, 0.01], [0.06, 0.3, 0.07], [0.02, 0.06, 0.22]])


@pytest.mark.parametrize("count", [30, 200])
@pytest.mark.lengthy
def test_kappa_is_scikit_learns_and_its_interval_covers(count):
    random, cells = np.random.default_rng(0), np.divmod(np.arange(9), 3)
    truth, covered = cohen_kappa_score(*cells, weights="quadratic", sample_weight=JOINT.ravel()), []
    for _ in range(300):
        first, second = np.divmod(random.choice(9, count, p=JOINT.ravel()), 3)
        found = agreement(first, second, 0.95)
        covered.append(found["ci_low"] <= truth <= found["ci_high"])
    assert found["kappa"] == pytest.approx(cohen_kappa_score(first, second, labels=[0, 1, 2], weights="quadratic"))
    assert found["n_01"] == np.sum((first == 0) & (second == 1))
    assert 0.91 <= np.mean(covered) <= 0.985


def test_kappa_at_its_edges():
    perfect = agreement([0, 1, 2] * 3, [0, 1, 2] * 3, 0.95)
    assert perfect["ci_low"] < perfect["kappa"] == 1
    assert agreement([2] * 9, [0, 1, 2] * 3, 0.95)["kappa"] == pytest.approx(0)
    assert "kappa" not in agreement([2, 2], [2, 2], 0.95) | agreement([], [], 0.95)


def test_a_liking_for_long_answers_shows():
    words = np.arange(90)
    differences = np.where(words >= 60, 1 + words % 2, words % 3 - 1)
    found = bias_by_length(differences, words, 0.9)
    assert (found["bias_short"], found["bias_medium"], found["bias_long"]) == (0, 0, 1.5)
    expected = stats.ttest_1samp(differences[60:], 0).confidence_interval(0.9)
    assert (found["bias_long_ci_low"], found["bias_long_ci_high"]) == pytest.approx(expected)


@pytest.mark.parametrize("top", [1, 2])
def test_the_interval_of_a_bias_stays_on_the_scale(top):
    found = bias_by_length([-1, 1], [5, 5], 0.95, top)
    assert (found["bias_short_ci_low"], found["bias_short_ci_high"]) == (-top, top)


def test_the_interval_of_a_mean_over_unequal_tasks_covers():
    random, covered = np.random.default_rng(0), []
    stories = np.repeat(np.arange(68), 4)
    tasks, means = (stories >= 8).astype(int), np.repeat([0.3, 0.8], [8, 60])
    for _ in range(400):
        scores = random.random(len(stories)) < random.beta(3 * means, 3 * (1 - means))[stories]
        found = balanced_score(scores, tasks, stories, 0.95)
        covered.append(found.ci_low <= 0.55 <= found.ci_high)
    assert found.value == pytest.approx((scores[:32].mean() + scores[32:].mean()) / 2)
    assert 0.91 <= np.mean(covered) <= 0.995


def test_on_a_scale_of_right_and_wrong_it_is_cohens_kappa():
    ours, theirs = [1] * 50 + [0] * 50, [1] * 45 + [0] * 40 + [1] * 15
    found = agreement(ours, theirs, 0.95, top_score=1)
    assert (found["kappa"], found["n_11"], found["n_01"]) == (pytest.approx(0.6), 45, 15)
    # The large-sample standard error of Fleiss, Cohen and Everitt (1969) is 0.078 here.
    assert (found["ci_high"] - found["ci_low"]) / 3.92 == pytest.approx(0.078, abs=0.005)

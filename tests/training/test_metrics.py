import numpy as np
import pytest
from sklearn import metrics as reference

from postwarden.training.bootstrap import f1_interval, mean_auc_interval
from postwarden.training.metrics import auc, aucs, calibration_error, confusion, macro_f1, macro_f1s, weighted_f1


@pytest.mark.parametrize("seed", range(20))
def test_f1_is_scikit_learns(seed):
    truth, guesses = np.random.default_rng(seed).choice(3, size=(2, 12), p=[0.6, 0.35, 0.05])
    matrix = confusion(truth, np.eye(3)[guesses])
    assert macro_f1(matrix) == pytest.approx(reference.f1_score(truth, guesses, average="macro"))
    assert weighted_f1(matrix) == pytest.approx(reference.f1_score(truth, guesses, average="weighted"))


def test_auc_is_scikit_learns_with_ties():
    random = np.random.default_rng(0)
    positive = random.random(200) < 0.3
    scores = (positive + random.normal(size=200)).round()
    assert auc(positive, scores) == pytest.approx(reference.roc_auc_score(positive, scores))


@pytest.mark.parametrize("answer", [True, False])
def test_auc_needs_both_answers(answer):
    assert auc(np.full(3, answer), np.arange(3.0)) is None


def test_a_counted_auc_is_that_of_the_repeated_rows():
    random = np.random.default_rng(0)
    positive, scores, counts = random.random(50) < 0.4, random.integers(5, size=50), random.integers(3, size=(4, 50))
    expected = [reference.roc_auc_score(positive, scores, sample_weight=each) for each in counts]
    assert aucs(positive, scores, counts) == pytest.approx(expected)


def test_calibration_error_weighs_each_bin_by_its_rows():
    scores, positive = np.array([0.0, 0.25, 0.25, 0.9, 1.0]), np.array([0, 0, 1, 0, 1], bool)
    assert calibration_error(positive, scores) == pytest.approx((0 + 2 * 0.25 + 2 * 0.45) / 5)


def test_intervals_are_those_of_a_plain_bootstrap():
    random = np.random.default_rng(1)
    truth = random.integers(2, size=400)
    scores = truth + random.normal(size=400)
    guesses = np.eye(2)[(scores > 0.5).astype(int)]
    resamples = random.integers(400, size=(1000, 400))
    plain = [
        (macro_f1(confusion(truth[rows], guesses[rows])), auc(truth[rows] == 1, scores[rows])) for rows in resamples
    ]
    f1s, areas = np.percentile(plain, [2.5, 97.5], axis=0).T
    assert f1_interval(confusion(truth, guesses).astype(int).tolist(), macro_f1s) == pytest.approx(f1s, abs=0.008)
    columns = [(truth, scores), (np.full(400, -1), scores)]
    assert mean_auc_interval(columns) == pytest.approx(areas, abs=0.008)
    assert mean_auc_interval(columns) == mean_auc_interval(columns)

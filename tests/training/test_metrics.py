import numpy as np
import pytest
from sklearn import metrics as reference

from training.metrics import auc, confusion, macro_f1, weighted_f1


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

"""Choose the weights that turn scores into answers."""

from itertools import product

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.questions import QUESTIONS, Question
from postwarden.training.labelled import UNLABELLED, Labelled
from postwarden.training.metrics import confusion, macro_f1

_CANDIDATES = (2 ** np.linspace(-1.5, 2.5, 25)).round(3).tolist()
# The best cut on a few hundred rows is mostly luck, so a row near the cut is shared between the answers.
_SHARPNESS = 6


def fit_answer_weights(dev: Labelled, scores: Floats) -> dict[str, list[float]]:
    """For the best macro F1, which doesn't reward leaning toward the commonest answer."""
    return {question.name: _best_weights(question, dev, scores) for question in QUESTIONS}


def _best_weights(question: Question, dev: Labelled, scores: Floats) -> list[float]:
    known = dev.labels[question.name] != UNLABELLED
    if not known.any():
        return [1.0] * len(question.answers)
    truth, odds = dev.labels[question.name][known], question.odds(scores[known])

    def smoothed_f1(weights: list[float]) -> float:
        shares = (odds * weights) ** _SHARPNESS
        return macro_f1(confusion(truth, shares / shares.sum(axis=1, keepdims=True)))

    return max(([1.0, *others] for others in product(_CANDIDATES, repeat=len(question.answers) - 1)), key=smoothed_f1)

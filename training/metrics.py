"""F1, AUC and confusion matrices. In numpy, so that `evaluate` works in the base install."""

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats

Matrix = NDArray[np.float64]


def confusion(truth: NDArray[np.integer], guesses: Matrix) -> Matrix:
    """A row for each true answer and a column for each guessed one. `guesses` shares out each example among answers."""
    matrix: Matrix = np.eye(guesses.shape[1])[truth].T @ guesses
    return matrix


def macro_f1(matrix: Matrix) -> float:
    """Over the answers that occur or are guessed."""
    return float(np.average(_f1s(matrix), weights=matrix.sum(axis=0) + matrix.sum(axis=1) > 0))


def weighted_f1(matrix: Matrix) -> float:
    return float(np.average(_f1s(matrix), weights=matrix.sum(axis=1)))


def auc(positive: NDArray[np.bool_], scores: Floats) -> float | None:
    """The chance that a positive outscores a negative; None unless there are both."""
    negatives = np.sort(scores[~positive])
    if len(negatives) in (0, len(scores)):
        return None
    below, up_to = (
        np.searchsorted(negatives, scores[positive], "left"),
        np.searchsorted(negatives, scores[positive], "right"),
    )
    return float((below + up_to).mean() / 2 / len(negatives))


def mean_of_known(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def _f1s(matrix: Matrix) -> Matrix:
    f1s: Matrix = 2 * matrix.diagonal() / np.maximum(matrix.sum(axis=0) + matrix.sum(axis=1), 1e-9)
    return f1s

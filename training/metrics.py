"""F1, AUC, confusion matrices and calibration. In numpy, so that `evaluate` works in the base install."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Floats

type Matrix = NDArray[np.float64]
type Flags = NDArray[np.bool_]
_BINS = 10


class Bin(NamedTuple):
    rows: int
    score: float  # Their mean.
    positive: float  # Their share.


def confusion(truth: NDArray[np.integer], guesses: Matrix) -> Matrix:
    """A row for each true answer and a column for each guessed one. `guesses` shares out each example among answers."""
    matrix: Matrix = np.eye(guesses.shape[1])[truth].T @ guesses
    return matrix


def macro_f1(matrix: Matrix) -> float:
    return float(macro_f1s(matrix))


def weighted_f1(matrix: Matrix) -> float:
    return float(weighted_f1s(matrix))


def macro_f1s(matrices: Matrix) -> Matrix:
    """For a stack of matrices. Over the answers that occur or are guessed."""
    return _mean_f1s(matrices, matrices.sum(axis=-2) + matrices.sum(axis=-1) > 0)


def weighted_f1s(matrices: Matrix) -> Matrix:
    return _mean_f1s(matrices, matrices.sum(axis=-1))


def auc(positive: Flags, scores: Floats) -> float | None:
    """The chance that a positive outscores a negative; None unless there are both."""
    (area,) = aucs(positive, scores, np.ones((1, len(scores))))
    return None if np.isnan(area) else float(area)


def aucs(positive: Flags, scores: Floats, counts: np.ndarray) -> Matrix:
    """An AUC, or NaN, for each row of `counts`, which says how many times to take each example."""
    negatives = np.flatnonzero(~positive)[np.argsort(scores[~positive])]
    running = np.pad(counts[:, negatives].cumsum(axis=1), ((0, 0), (1, 0)))
    below = running[:, np.searchsorted(scores[negatives], scores[positive], "left")]
    up_to = running[:, np.searchsorted(scores[negatives], scores[positive], "right")]
    positives = counts[:, positive]
    with np.errstate(invalid="ignore"):
        areas: Matrix = ((below + up_to) * positives).sum(axis=1) / (2 * positives.sum(axis=1) * running[:, -1])
    return areas


def calibration_bins(positive: Flags, scores: Floats) -> list[Bin]:
    """Those of ten equal ranges of score that have any rows."""
    numbers = np.minimum((scores * _BINS).astype(int), _BINS - 1)
    chosen = (numbers == number for number in np.unique(numbers))
    return [Bin(int(rows.sum()), float(scores[rows].mean()), float(positive[rows].mean())) for rows in chosen]


def calibration_error(positive: Flags, scores: Floats) -> float:
    """The expected calibration error: how far, for the average row, its bin's mean score is from the truth."""
    return sum(each.rows * abs(each.score - each.positive) for each in calibration_bins(positive, scores)) / len(scores)


def share(hits: Flags, among: Flags) -> float | None:
    return float(hits[among].mean()) if among.any() else None


def mean_of_known(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def _mean_f1s(matrices: Matrix, weights: np.ndarray) -> Matrix:
    true_or_guessed = matrices.sum(axis=-2) + matrices.sum(axis=-1)
    f1s = 2 * matrices.diagonal(axis1=-2, axis2=-1) / np.maximum(true_or_guessed, 1e-9)
    means: Matrix = (f1s * weights).sum(axis=-1) / weights.sum(axis=-1)
    return means

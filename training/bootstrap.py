"""95% intervals, from resampling the rows. Seeded, so that a file's intervals are the same each time."""

from collections.abc import Callable

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.training.labelled import UNLABELLED
from postwarden.training.metrics import Matrix, aucs

type Interval = tuple[float, float]
_RESAMPLES = 1000
_COUNTS_AT_ONCE = 1 << 20


def f1_interval(confusion: list[list[int]], f1s: Callable[[Matrix], Matrix]) -> Interval:
    """F1 sees only which cell a row is in, so drawing the cells' counts is drawing the rows."""
    cells = np.array(confusion)
    drawn = np.random.default_rng(0).multinomial(cells.sum(), cells.ravel() / cells.sum(), _RESAMPLES)
    return _middle(f1s(drawn.reshape(-1, *cells.shape).astype(float)))


def mean_auc_interval(columns: list[tuple[np.ndarray, Floats]]) -> Interval:
    """Each column is the same rows' labels and scores. A resample's mean is over those that have an AUC in it."""
    random, rows = np.random.default_rng(0), len(columns[0][0])
    at_once, areas = max(1, _COUNTS_AT_ONCE // rows), []
    for done in range(0, _RESAMPLES, at_once):
        drawn = random.integers(rows, size=(min(at_once, _RESAMPLES - done), rows))
        counts = np.stack([np.bincount(each, minlength=rows) for each in drawn])
        areas.append([aucs(labels == 1, scores, counts * (labels != UNLABELLED)) for labels, scores in columns])
    return _middle(np.ma.masked_invalid(np.hstack(areas)).mean(axis=0).compressed())


def _middle(values: Matrix) -> Interval:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)

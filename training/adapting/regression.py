"""Fit a correction: a penalised logistic regression that starts from the bundle's own logits."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from postwarden.models.arrays import Floats
from postwarden.models.questions import QUESTIONS, Question
from postwarden.models.tasks import ATTRIBUTES, COLUMN
from postwarden.training.adapting.correction import Correction, Inputs
from postwarden.training.adapting.lessons import Chances
from postwarden.training.metrics import Matrix

_MOST_STEPS, _TOLERANCE = 150, 1e-5
_LEAST_SCORE = 1e-7
# The classes that move a question's answer. NOT alone moves offence, and so leaves type and target as they are.
_LEVERS = {"aggression": ("NAG", "CAG", "OAG"), "offense": ("NOT",), "type": ("UNT",), "target": ("IND", "GRP", "OTH")}


def no_correction(labels: list[str], inputs: Inputs) -> Correction:
    columns = sorted(COLUMN[name] for label in labels for name in _LEVERS.get(label, (label,)))
    return Correction(
        columns, *(np.zeros((rows, len(columns))) for rows in (inputs.layer.shape[1], len(inputs.buckets)))
    )


def logits_of(scores: Floats) -> Matrix:
    clipped = scores.astype(float).clip(_LEAST_SCORE, 1 - _LEAST_SCORE)
    logits: Matrix = np.log(clipped)
    logits[:, ATTRIBUTES.columns] = logit(clipped[:, ATTRIBUTES.columns])
    return logits


def regress(
    start: Correction, inputs: Inputs, logits: Matrix, targets: Chances, weights: Matrix, penalties: tuple[float, float]
) -> Correction:
    """`logits` are without any correction. The penalties are on the squares of the layer's and the n-grams' weights."""
    columns, first_ngram = start.columns, len(start.layer)
    # In these units every weight has the same penalty, and L-BFGS needs far fewer steps.
    units = np.repeat(penalties, [first_ngram, len(start.ngrams)])[:, None] ** -0.5

    def correction(flat: Matrix) -> Correction:
        return Correction(columns, *np.split(flat.reshape(-1, len(columns)) * units, [first_ngram]))

    def loss_and_gradient(flat: Matrix) -> tuple[float, Matrix]:
        losses, slopes = cross_entropy(logits + inputs.shift(correction(flat)), targets, columns)
        slopes = slopes[:, columns] * weights[:, None]
        gradient = np.vstack([inputs.layer.T @ slopes, inputs.ngrams.T @ (inputs.words.T @ slopes)]) * units
        return float(weights @ losses + flat @ flat / 2), gradient.ravel() + flat

    first = (np.vstack([start.layer, start.ngrams]) / units).ravel()
    options = {"maxiter": _MOST_STEPS, "ftol": _TOLERANCE}
    return correction(minimize(loss_and_gradient, first, jac=True, method="L-BFGS-B", options=options).x)


def cross_entropy(logits: Matrix, targets: Chances, columns: list[int]) -> tuple[Matrix, Matrix]:
    """Each passage's, over the labels that `columns` bear on, and its derivative by each logit."""
    losses, slopes = np.zeros(len(logits)), np.zeros_like(logits)
    for name in ATTRIBUTES.classes:
        if (column := COLUMN[name]) in columns:
            losses += np.logaddexp(0, logits[:, column]) - targets[name][:, 1] * logits[:, column]
            slopes[:, column] = expit(logits[:, column]) - targets[name][:, 1]
    for question in QUESTIONS:
        classes, answers = _classes(question)
        if set(classes) & set(columns):
            shares, wanted = softmax(logits[:, classes], axis=1), targets[question.name]
            odds = (shares @ np.eye(len(question.answers))[answers]).clip(min=1e-300)
            losses -= (wanted * np.log(odds)).sum(axis=1)
            slopes[:, classes] += shares * (1 - (wanted / odds)[:, answers])
    return losses, slopes


def _classes(question: Question) -> tuple[list[int], list[int]]:
    """The columns of its classes, and the answer that each means."""
    groups = list(question.answers.values())
    return [COLUMN[name] for group in groups for name in group], [n for n, group in enumerate(groups) for _ in group]

"""What the page shows of a file beyond its figures: curves, and the worst errors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from postwarden.models.questions import QUESTIONS
from postwarden.training.evaluation import ABUSE_LABELS
from postwarden.training.labelled import ANSWERS, UNLABELLED
from postwarden.training.metrics import Bin, calibration_bins, share
from postwarden.training.outcome import Outcome, YesOrNo, yes_or_no_labels

type Line = list[tuple[float, float]]
_THRESHOLDS = np.linspace(0, 1, 101).tolist()
_ERRORS_SHOWN = 8


class Curves(NamedTuple):
    label: str
    positives: int
    bins: list[Bin]
    precision: Line
    recall: Line


class Error(NamedTuple):
    id: str
    text: str
    truth: str
    score: float
    action: str | None


def curves(outcome: Outcome) -> Iterator[Curves]:
    for label, _, positive, scores in _scored_labels(outcome):
        precision = [(least, share(positive, among=scores >= least)) for least in _THRESHOLDS]
        recall = [(least, share(scores >= least, among=positive)) for least in _THRESHOLDS]
        lines = ([(x, y) for x, y in line if y is not None] for line in (precision, recall))
        yield Curves(label, int(positive.sum()), calibration_bins(positive, scores), *lines)


def worst_errors(outcome: Outcome) -> Iterator[tuple[str, str, list[Error]]]:
    """A label, a kind of error, and the rows whose scores are furthest on the wrong side of one half."""
    labelled, every = outcome.labelled, _scored_labels(outcome)
    broad = [each for each in every if each.label in (*ABUSE_LABELS, "aggression")]
    for label, known, positive, scores in broad or every:
        rows, gaps = np.flatnonzero(known), np.abs(scores - positive)
        order = np.argsort(-gaps, kind="stable")
        for kind, side in (("false alarms", ~positive), ("misses", positive)):
            worst = order[(side & (gaps > 0.5))[order]][:_ERRORS_SHOWN]
            errors = [
                Error(
                    labelled.ids[row],
                    labelled.texts[row],
                    ANSWERS[label][labelled.labels[label][row]],
                    float(score),
                    outcome.rulings[row][0],
                )
                for row, score in zip(rows[worst], scores[worst], strict=True)
            ]
            yield label, kind, errors


def _scored_labels(outcome: Outcome) -> list[YesOrNo]:
    """Each question that is not yes-or-no is drawn as its first answer against the rest."""
    labels = {each.label: each for each in yes_or_no_labels(outcome.labelled, outcome.scores)}
    for question in QUESTIONS:
        truth = outcome.labelled.labels[question.name]
        if question.name not in labels and (known := truth != UNLABELLED).any():
            rest = 1 - question.odds(outcome.scores[known])[:, 0]
            labels[question.name] = YesOrNo(question.name, known, truth[known] > 0, rest)
    return list(labels.values())

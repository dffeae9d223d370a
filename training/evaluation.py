"""Compare scores and answers with people's labels."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.classifier import Classifier
from models.questions import QUESTIONS
from models.tasks import ATTRIBUTES, COLUMN
from training.labelled import UNLABELLED, Labelled
from training.metrics import auc, confusion, macro_f1, mean_of_known, weighted_f1


@dataclass(frozen=True)
class QuestionResult:
    rows: int
    weighted_f1: float
    macro_f1: float
    auc: float | None  # The mean of each answer's against the rest.
    answers: list[str]
    confusion: list[list[int]]  # Rows are the truth.


@dataclass(frozen=True)
class Evaluation:
    questions: dict[str, QuestionResult]
    attribute_auc: dict[str, float | None]
    mean_attribute_auc: float | None
    empty_rows: int = 0  # These have no scores, and are left out.


def evaluate(classifier: Classifier, labelled: Labelled) -> Evaluation:
    verdicts = classifier.classify(labelled.texts)
    scored = ~verdicts.scored.empty
    answers = {name: guesses[scored] for name, guesses in verdicts.answers.items()}
    return compare(labelled.where(scored), verdicts.scored.scores[scored], answers, int(verdicts.scored.empty.sum()))


def compare(labelled: Labelled, scores: Floats, answers: dict[str, Ints], empty_rows: int = 0) -> Evaluation:
    questions = {}
    for question in QUESTIONS:
        if (known := labelled.labels[question.name] != UNLABELLED).any():
            truth, odds = labelled.labels[question.name][known], question.odds(scores[known])
            matrix = confusion(truth, np.eye(len(question.answers))[answers[question.name][known]])
            questions[question.name] = QuestionResult(
                rows=len(truth),
                weighted_f1=weighted_f1(matrix),
                macro_f1=macro_f1(matrix),
                auc=mean_of_known([auc(truth == answer, column) for answer, column in enumerate(odds.T)]),
                answers=list(question.answers),
                confusion=matrix.astype(int).tolist(),
            )
    attributes = {}
    for name in ATTRIBUTES.classes:
        if (known := labelled.labels[name] != UNLABELLED).any():
            attributes[name] = auc(labelled.labels[name][known] == 1, scores[known, COLUMN[name]])
    return Evaluation(questions, attributes, mean_of_known(list(attributes.values())), empty_rows)

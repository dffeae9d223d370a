"""Compare scores, answers and actions with people's labels."""

from dataclasses import dataclass, field, replace

import numpy as np

from postwarden.models.arrays import Floats, Ints
from postwarden.models.classifier import Classifier
from postwarden.models.questions import QUESTIONS
from postwarden.models.tasks import ATTRIBUTES, COLUMN
from postwarden.training import metrics
from postwarden.training.bootstrap import Interval, f1_interval, mean_auc_interval
from postwarden.training.labelled import UNLABELLED, Labelled
from postwarden.training.outcome import Outcome, classify_labelled, yes_or_no_labels
from postwarden.training.policy_result import PolicyResult, judge_policy

ABUSE_LABELS = ("toxicity", "offense")  # Those that say whether a post should be flagged at all.


@dataclass(frozen=True)
class QuestionResult:
    rows: int
    weighted_f1: float
    macro_f1: float
    auc: float | None  # The mean of each answer's against the rest.
    answers: list[str]
    confusion: list[list[int]]  # Rows are the truth.
    weighted_f1_interval: Interval | None = None
    macro_f1_interval: Interval | None = None


@dataclass(frozen=True)
class Evaluation:
    questions: dict[str, QuestionResult]
    attribute_auc: dict[str, float | None]
    mean_attribute_auc: float | None
    calibration_error: dict[str, float]
    mean_attribute_auc_interval: Interval | None = None
    policy: dict[str, PolicyResult] = field(default_factory=dict)
    empty_rows: int = 0  # These two kinds have no scores, and are left out.
    foreign_rows: int = 0


def evaluate(classifier: Classifier, labelled: Labelled) -> Evaluation:
    return judge(classify_labelled(classifier, labelled))


def judge(outcome: Outcome) -> Evaluation:
    """All that `compare` gives, with the intervals and the policy's figures."""
    labelled, scores = outcome.labelled, outcome.scores
    plain = compare(labelled, scores, outcome.answers)
    ranked = [(labelled.labels[name], scores[:, COLUMN[name]]) for name in plain.attribute_auc]
    abuse = [each for each in yes_or_no_labels(labelled, scores) if each.label in ABUSE_LABELS]
    return replace(
        plain,
        questions={name: _with_intervals(result) for name, result in plain.questions.items()},
        mean_attribute_auc_interval=None if plain.mean_attribute_auc is None else mean_auc_interval(ranked),
        policy={each.label: judge_policy(outcome, each) for each in abuse},
        empty_rows=outcome.empty_rows,
        foreign_rows=outcome.foreign_rows,
    )


def compare(labelled: Labelled, scores: Floats, answers: dict[str, Ints]) -> Evaluation:
    questions = {}
    for question in QUESTIONS:
        if (known := labelled.labels[question.name] != UNLABELLED).any():
            truth, odds = labelled.labels[question.name][known], question.odds(scores[known])
            matrix = metrics.confusion(truth, np.eye(len(question.answers))[answers[question.name][known]])
            questions[question.name] = QuestionResult(
                rows=len(truth),
                weighted_f1=metrics.weighted_f1(matrix),
                macro_f1=metrics.macro_f1(matrix),
                auc=metrics.mean_of_known([metrics.auc(truth == answer, each) for answer, each in enumerate(odds.T)]),
                answers=list(question.answers),
                confusion=matrix.astype(int).tolist(),
            )
    binary = {each.label: (each.positive, each.scores) for each in yes_or_no_labels(labelled, scores)}
    areas = {name: metrics.auc(*binary[name]) for name in ATTRIBUTES.classes if name in binary}
    errors = {name: metrics.calibration_error(*pair) for name, pair in binary.items()}
    return Evaluation(questions, areas, metrics.mean_of_known(list(areas.values())), errors)


def _with_intervals(result: QuestionResult) -> QuestionResult:
    weighted, macro = (f1_interval(result.confusion, f1s) for f1s in (metrics.weighted_f1s, metrics.macro_f1s))
    return replace(result, weighted_f1_interval=weighted, macro_f1_interval=macro)

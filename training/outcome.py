"""What a classifier made of labelled rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Floats, Ints
from postwarden.models.classifier import Classifier
from postwarden.models.errors import PostwardenError
from postwarden.models.policy import Ruling
from postwarden.models.questions import QUESTIONS
from postwarden.models.tasks import ATTRIBUTES, COLUMN
from postwarden.training.labelled import UNLABELLED, Labelled
from postwarden.training.metrics import Flags


@dataclass(frozen=True)
class Outcome:
    """Only the rows that have scores."""

    labelled: Labelled
    scores: Floats
    answers: dict[str, Ints]
    rulings: list[Ruling]
    empty_rows: int
    foreign_rows: int


class YesOrNo(NamedTuple):
    label: str  # An attribute, or `offense`.
    known: Flags  # The rows that have this label. The other two are for those rows.
    positive: Flags
    scores: Floats


def classify_labelled(classifier: Classifier, labelled: Labelled) -> Outcome:
    verdicts = classifier.classify(labelled.texts)
    empty, foreign = verdicts.scored.empty, verdicts.scored.foreign
    kept = ~(empty | foreign)
    labelled = _for_tasks(labelled, classifier)
    return Outcome(
        labelled.where(kept),
        verdicts.scored.scores[kept],
        {name: guesses[kept] for name, guesses in verdicts.answers.items()},
        [verdicts.rulings[row] for row in np.flatnonzero(kept)],
        int(empty.sum()),
        int(foreign.sum()),
    )


def _for_tasks(labelled: Labelled, classifier: Classifier) -> Labelled:
    """Without the labels of a task that the bundle was not trained on."""
    task_of = {question.name: question.task for question in QUESTIONS} | dict.fromkeys(ATTRIBUTES.classes, ATTRIBUTES)
    labels = {
        name: answers if task_of[name] in classifier.tasks else np.full_like(answers, UNLABELLED)
        for name, answers in labelled.labels.items()
    }
    if labelled.texts and all((answers == UNLABELLED).all() for answers in labels.values()):
        tasks = " and ".join(task.name for task in classifier.tasks)
        raise PostwardenError(f"bundle {classifier.model} scores only {tasks}: give a file with such labels")
    return replace(labelled, labels=labels)


def yes_or_no_labels(labelled: Labelled, scores: Floats) -> Iterator[YesOrNo]:
    columns = {"offense": 1 - scores[:, COLUMN["NOT"]]} | {name: scores[:, COLUMN[name]] for name in ATTRIBUTES.classes}
    for name, column in columns.items():
        if (known := labelled.labels[name] != UNLABELLED).any():
            yield YesOrNo(name, known, labelled.labels[name][known] == 1, column[known])

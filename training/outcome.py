"""What a classifier made of labelled rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.classifier import Classifier
from models.policy import Ruling
from models.tasks import ATTRIBUTES, COLUMN
from training.labelled import UNLABELLED, Labelled
from training.metrics import Flags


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
    return Outcome(
        labelled.where(kept),
        verdicts.scored.scores[kept],
        {name: guesses[kept] for name, guesses in verdicts.answers.items()},
        [verdicts.rulings[row] for row in np.flatnonzero(kept)],
        int(empty.sum()),
        int(foreign.sum()),
    )


def yes_or_no_labels(labelled: Labelled, scores: Floats) -> Iterator[YesOrNo]:
    columns = {"offense": 1 - scores[:, COLUMN["NOT"]]} | {name: scores[:, COLUMN[name]] for name in ATTRIBUTES.classes}
    for name, column in columns.items():
        if (known := labelled.labels[name] != UNLABELLED).any():
            yield YesOrNo(name, known, labelled.labels[name][known] == 1, column[known])

"""The single-answer questions that a verdict settles from its scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from postwarden.models.arrays import Floats, Ints
from postwarden.models.jit import kernel
from postwarden.models.tasks import AGGRESSION, COLUMN, OFFENSE, Task


@dataclass(frozen=True)
class Question:
    name: str
    task: Task
    answers: dict[str, tuple[str, ...]]  # Each answer, and the classes that mean it.

    def odds(self, scores: Floats) -> Floats:
        """Each answer's probability, given that one of them is right."""
        sums = _sums(scores, self._answer_of_each_class, len(self.answers))
        odds: Floats = sums / sums.sum(axis=1, keepdims=True)
        return odds

    def decide(self, scores: Floats, weights: list[float]) -> Ints:
        """Pick each row's answer. The weights, fitted on dev rows, let a rare answer win."""
        sums = _sums(scores, self._answer_of_each_class, len(self.answers))
        answers: Ints = (sums * weights).argmax(axis=1).astype(np.int32)
        return answers

    @cached_property
    def _answer_of_each_class(self) -> Ints:
        """Rows of a class's column and its answer."""
        groups = enumerate(self.answers.values())
        return np.array([(COLUMN[name], answer) for answer, group in groups for name in group], np.int32)


@kernel
def _sums(scores: Floats, answer_of_each_class: Ints, answers: int) -> Floats:
    sums = np.zeros((len(scores), answers), scores.dtype)
    for pair in answer_of_each_class:
        for row in range(len(scores)):
            sums[row, pair[1]] += scores[row, pair[0]]
    return sums


QUESTIONS = (
    Question("aggression", AGGRESSION, {"NAG": ("NAG",), "CAG": ("CAG",), "OAG": ("OAG",)}),
    Question("offense", OFFENSE, {"NOT": ("NOT",), "OFF": ("UNT", "IND", "GRP", "OTH")}),
    Question("type", OFFENSE, {"TIN": ("IND", "GRP", "OTH"), "UNT": ("UNT",)}),
    Question("target", OFFENSE, {"IND": ("IND",), "GRP": ("GRP",), "OTH": ("OTH",)}),
)

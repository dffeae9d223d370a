"""The single-answer questions that a verdict settles from its scores."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.tasks import AGGRESSION, COLUMN, OFFENSE, Task


@dataclass(frozen=True)
class Question:
    name: str
    task: Task
    answers: dict[str, tuple[str, ...]]  # Each answer, and the classes that mean it.

    def odds(self, scores: Floats) -> Floats:
        """Each answer's probability, given that one of them is right."""
        sums = np.stack([sum(scores[:, COLUMN[name]] for name in group) for group in self.answers.values()], axis=1)
        odds: Floats = sums / sums.sum(axis=1, keepdims=True)
        return odds

    def decide(self, scores: Floats, weights: list[float]) -> Ints:
        """Pick each row's answer. The weights, fitted on dev rows, let a rare answer win."""
        answers: Ints = (self.odds(scores) * weights).argmax(axis=1).astype(np.int32)
        return answers


QUESTIONS = (
    Question("aggression", AGGRESSION, {"NAG": ("NAG",), "CAG": ("CAG",), "OAG": ("OAG",)}),
    Question("offense", OFFENSE, {"NOT": ("NOT",), "OFF": ("UNT", "IND", "GRP", "OTH")}),
    Question("type", OFFENSE, {"TIN": ("IND", "GRP", "OTH"), "UNT": ("UNT",)}),
    Question("target", OFFENSE, {"IND": ("IND",), "GRP": ("GRP",), "OTH": ("OTH",)}),
)

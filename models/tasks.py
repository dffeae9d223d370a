"""The three tasks, and the columns that their scores take in every score matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from postwarden.models.arrays import Floats


@dataclass(frozen=True)
class Task:
    name: str
    classes: tuple[str, ...]
    first_column: int
    exclusive: bool  # The scores sum to one, and the first class is the harmless one.

    @cached_property
    def columns(self) -> slice:
        return slice(self.first_column, self.first_column + len(self.classes))

    def probabilities(self, logits: Floats) -> Floats:
        """Turn this task's logits into scores."""
        odds: Floats = np.exp(np.clip(logits, -30, 30))
        return odds / (odds.sum(axis=1, keepdims=True) if self.exclusive else odds + 1)


AGGRESSION = Task("aggression", ("NAG", "CAG", "OAG"), 0, exclusive=True)
OFFENSE = Task("offense", ("NOT", "UNT", "IND", "GRP", "OTH"), 3, exclusive=True)
ATTRIBUTES = Task(
    "attributes",
    ("toxicity", "severe_toxicity", "profanity", "threat", "insult", "identity_attack"),
    8,
    exclusive=False,
)
TASKS = (AGGRESSION, OFFENSE, ATTRIBUTES)
COLUMN = {name: task.first_column + index for task in TASKS for index, name in enumerate(task.classes)}
OUTPUTS = len(COLUMN)
EXCLUSIVE_COLUMNS = tuple((task.columns.start, task.columns.stop) for task in TASKS if task.exclusive)


def probabilities(logits: Floats) -> Floats:
    if not np.isfinite(logits).all():
        raise FloatingPointError("the model's output is not a number")  # Or a failing GPU would allow every post.
    return np.hstack([task.probabilities(logits[:, task.columns]) for task in TASKS])

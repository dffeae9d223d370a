"""Join what the members give: a weighted blend, which LightGBM trees correct and a last step calibrates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.jit import kernel
from postwarden.models.tasks import ATTRIBUTES, COLUMN, EXCLUSIVE_COLUMNS, OUTPUTS, TASKS, Task, probabilities
from postwarden.models.trees import Forest, parse_forest, raw_scores
from postwarden.models.vote import vote


@dataclass(frozen=True)
class Blend:
    weights: Floats  # For each member and class.
    bias: Floats

    def __call__(self, logits: Floats) -> Floats:
        blended: Floats = (logits * self.weights).sum(axis=1) + self.bias
        return blended


@dataclass(frozen=True)
class Stacker:
    blend: Blend
    boosters: dict[str, list[str]]  # For each task that it was trained on: each voter's trees, in LightGBM's text.
    calibration: Blend  # Of the corrected logits alone.

    @cached_property
    def forests(self) -> dict[Task, list[Forest]]:
        return {task: list(map(parse_forest, self.boosters[task.name])) for task in TASKS if task.name in self.boosters}

    def scores(self, logits: Floats, features: Floats) -> Floats:
        scores = probabilities(self.calibration(self.logits(logits, features)[:, None]))
        if ATTRIBUTES not in self.forests:  # No verdict shows it, but long and foreign posts are weighed by it.
            scores[:, COLUMN["toxicity"]] = 1 - scores[:, next(iter(self.forests)).first_column]
        return scores

    def logits(self, logits: Floats, features: Floats) -> Floats:
        """Before calibration."""
        blended = self.blend(logits)
        inputs = tree_inputs(blended, logits, features)
        for task, forests in self.forests.items():
            blended[:, task.columns] = vote(
                task, [blended[:, task.columns] + raw_scores(each, inputs) for each in forests]
            )
        return blended


def tree_inputs(blended: Floats, logits: Floats, features: Floats) -> Floats:
    """The blend's logits, each member's, and the features."""
    inputs = np.concatenate([blended, logits.reshape(len(logits), logits.shape[1] * OUTPUTS), features], axis=1)
    _take_off_first_classes(inputs, logits.shape[1] + 1)
    return inputs


@kernel
def _take_off_first_classes(inputs: Floats, members: int) -> None:
    """Where a task's classes are exclusive, only the differences between their logits mean anything."""
    for row in inputs:
        for start in range(0, members * OUTPUTS, OUTPUTS):
            logits = row[start:]
            for first, end in EXCLUSIVE_COLUMNS:
                for column in range(end - 1, first - 1, -1):
                    logits[column] -= logits[first]

"""Join the members' logits: a weighted blend, which LightGBM trees correct and a last step calibrates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats
from models.tasks import OUTPUTS, TASKS, probabilities
from models.trees import Forest, parse_forest, raw_scores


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
    boosters: dict[str, str]  # LightGBM's text, for each task.
    calibration: Blend  # Of the corrected logits alone.

    @cached_property
    def forests(self) -> list[Forest]:
        return [parse_forest(self.boosters[task.name]) for task in TASKS]

    def scores(self, logits: Floats, features: Floats) -> Floats:
        return probabilities(self.calibration(self.logits(logits, features)[:, None]))

    def logits(self, logits: Floats, features: Floats) -> Floats:
        """Before calibration."""
        blended = self.blend(logits)
        inputs = tree_inputs(blended, logits, features)
        corrected: Floats = blended + np.hstack([raw_scores(forest, inputs) for forest in self.forests])
        return corrected


def tree_inputs(blended: Floats, logits: Floats, features: Floats) -> Floats:
    """The blend's logits, each member's, and the meta-features."""
    every = np.concatenate([blended[:, None], logits], axis=1)
    for task in TASKS:
        if task.exclusive:  # Only the differences between such logits mean anything.
            every[..., task.columns] -= every[..., task.first_column, None].copy()
    return np.hstack([every.reshape(len(every), every.shape[1] * OUTPUTS), features])

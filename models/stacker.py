"""Join the members' logits: a weighted blend, which LightGBM trees then correct."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats
from models.tasks import OUTPUTS, TASKS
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

    @cached_property
    def forests(self) -> list[Forest]:
        return [parse_forest(self.boosters[task.name]) for task in TASKS]

    def scores(self, logits: Floats, features: Floats) -> Floats:
        blended = self.blend(logits)
        inputs = tree_inputs(blended, logits, features)
        return np.hstack(
            [
                task.probabilities(blended[:, task.columns] + raw_scores(forest, inputs))
                for task, forest in zip(TASKS, self.forests, strict=True)
            ]
        )


def tree_inputs(blended: Floats, logits: Floats, features: Floats) -> Floats:
    """The blend's logits, each member's, and the meta-features."""
    every = np.concatenate([blended[:, None], logits], axis=1)
    for task in TASKS:
        if task.exclusive:  # Only the differences between such logits mean anything.
            every[..., task.columns] -= every[..., task.first_column, None].copy()
    return np.hstack([every.reshape(len(every), every.shape[1] * OUTPUTS), features])

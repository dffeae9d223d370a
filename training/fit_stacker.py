"""Fit the stacker on rows that no member has seen."""

from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy.optimize import minimize

from models.arrays import Floats
from models.stacker import Blend, Stacker, tree_inputs
from models.tasks import OUTPUTS, TASKS, Task
from training.recipe import StackerRecipe


@dataclass(frozen=True)
class Stack:
    """What the members made of some rows, and what they should have."""

    logits: Floats  # By row, member and class.
    features: Floats
    targets: Floats  # NaN where a row has no label.
    weights: Floats

    def rows(self, chosen: np.ndarray) -> "Stack":
        return Stack(self.logits[chosen], self.features[chosen], self.targets[chosen], self.weights[chosen])

    def labelled_for(self, task: Task) -> "Stack":
        return self.rows(np.flatnonzero(~np.isnan(self.targets[:, task.columns]).all(axis=1)))

    def slopes(self, task: Task, logits: Floats) -> tuple[Floats, Floats]:
        """The first and second derivatives of the cross-entropy at this task's logits."""
        scores, targets = task.probabilities(logits), self.targets[:, task.columns]
        weights = self.weights[:, None] * ~np.isnan(targets)
        return weights * (scores - np.nan_to_num(targets)), weights * scores * (1 - scores)


def fit_stacker(stack: Stack, recipe: StackerRecipe, seed: int) -> Stacker:
    """Not yet calibrated."""
    blend = fit_blend(stack)
    boosters = {task.name: _fit_trees(stack.labelled_for(task), task, blend, recipe, seed) for task in TASKS}
    return Stacker(blend, boosters, calibration=Blend(np.ones((1, OUTPUTS), np.float32), np.zeros(OUTPUTS, np.float32)))


def fit_blend(stack: Stack) -> Blend:
    members = stack.logits.shape[1]
    blend = Blend(np.zeros((members, OUTPUTS), np.float32), np.zeros(OUTPUTS, np.float32))
    for task in TASKS:
        fitted = _fit_task_blend(stack.labelled_for(task), task)
        blend.weights[:, task.columns], blend.bias[task.columns] = fitted[:members, None], fitted[members:]
    return blend


def cross_entropies(task: Task, scores: Floats, targets: Floats) -> Floats:
    """For each row and class of the task; zero where there is no label."""
    losses: Floats = -targets * np.log(scores.clip(min=1e-12))
    if not task.exclusive:
        losses -= (1 - targets) * np.log((1 - scores).clip(min=1e-12))
    return np.nan_to_num(losses)


def repeatable(seed: int) -> dict[str, int]:
    """LightGBM's settings for the same trees on any number of cores."""
    return {
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "max_bin": 63,
        "verbosity": -1,
    }


def _fit_task_blend(stack: Stack, task: Task) -> Floats:
    """One weight for each member, never negative, then a bias for each class."""
    logits, members, total = stack.logits[..., task.columns], stack.logits.shape[1], stack.weights.sum()

    def loss_and_gradient(fitted: Floats) -> tuple[float, Floats]:
        blended = Blend(fitted[:members, None], fitted[members:])(logits)
        loss = stack.weights @ cross_entropies(task, task.probabilities(blended), stack.targets[:, task.columns]).sum(
            axis=1
        )
        slope, _ = stack.slopes(task, blended)
        return loss / total, np.concatenate([np.einsum("rc,rmc->m", slope, logits), slope.sum(axis=0)]) / total

    start = np.concatenate([np.full(members, 1 / members), np.zeros(len(task.classes))])
    bounds = [(0, None)] * members + [(None, None)] * len(task.classes)
    fitted: Floats = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return fitted


def _fit_trees(stack: Stack, task: Task, blend: Blend, recipe: StackerRecipe, seed: int) -> str:
    """Boost from the blend, not from zero: a few thousand rows can correct a blend, but can't teach trees one."""
    blended = blend(stack.logits)
    parameters = {
        # LightGBM's own multi-class objectives take neither soft labels nor missing ones.
        "objective": lambda corrections, _: stack.slopes(task, blended[:, task.columns] + corrections),
        "num_class": len(task.classes),
        "max_depth": recipe.depth,
        "num_leaves": 2**recipe.depth,
        "learning_rate": recipe.learning_rate,
        "min_data_in_leaf": recipe.smallest_leaf,
        "lambda_l2": 20,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "feature_fraction": 0.45,
        **repeatable(seed),
    }
    rows = lightgbm.Dataset(tree_inputs(blended, stack.logits, stack.features), np.zeros(len(blended)))
    return lightgbm.train(parameters, rows, recipe.rounds).model_to_string()

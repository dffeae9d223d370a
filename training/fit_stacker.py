"""Fit the stacker on what the members made of some rows."""

from dataclasses import dataclass, field

import lightgbm
import numpy as np
from scipy.optimize import minimize

from postwarden.models.arrays import Floats, Tensors, as_tensor, from_tensor
from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.stacker import Blend, Stacker, tree_inputs
from postwarden.models.tasks import OUTPUTS, Task
from postwarden.training.metrics import Flags
from postwarden.training.progress import Progress
from postwarden.training.recipe import Learner, StackerRecipe
from postwarden.training.rows import taught_tasks

_FEW_ROWS = 1000
_MOST_LEAVES = 512
_BOOTSTRAP = 0.632  # The share of distinct rows in a draw with replacement.


@dataclass(frozen=True)
class Stack:
    """What the members made of some rows, and what they should have."""

    logits: Floats  # By row, member and class.
    features: Floats
    targets: Floats  # NaN where a row has no label.
    weights: Floats
    views: Flags = field(default_factory=lambda: np.ones((1, 0), bool))  # For each voter: the features it may use.

    @classmethod
    def joined(cls, parts: list[Stack]) -> Stack:
        columns = zip(*((part.logits, part.features, part.targets, part.weights) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    @property
    def tasks(self) -> list[Task]:
        return taught_tasks(self.targets)

    def rows(self, chosen: np.ndarray) -> Stack:
        return Stack(self.logits[chosen], self.features[chosen], self.targets[chosen], self.weights[chosen], self.views)

    def labelled_for(self, task: Task) -> Stack:
        return self.rows(np.flatnonzero(~np.isnan(self.targets[:, task.columns]).all(axis=1)))

    def slopes(self, task: Task, logits: Floats) -> tuple[Floats, Floats]:
        """The first and second derivatives of the cross-entropy at this task's logits."""
        scores, targets = task.probabilities(logits), self.targets[:, task.columns]
        weights = self.weights[:, None] * ~np.isnan(targets)
        return weights * (scores - np.nan_to_num(targets)), weights * scores * (1 - scores)


def fit_stacker(stack: Stack, recipe: StackerRecipe, seed: int, progress: Progress) -> Stacker:
    """Not yet calibrated."""
    if not stack.tasks:
        raise PostwardenError(
            "a fold has too few labelled rows to fit the stacker on: give more data, or use fewer folds"
        )
    blend = fit_blend(stack) if recipe.blend and stack.logits.shape[1] else _no_blend(stack)
    boosters = {
        task.name: [
            _fit_trees(stack.labelled_for(task), task, view, blend, recipe, seed + voter, progress)
            for voter, view in enumerate(stack.views)
        ]
        for task in stack.tasks
    }
    return Stacker(blend, boosters, calibration=Blend(np.ones((1, OUTPUTS), np.float32), np.zeros(OUTPUTS, np.float32)))


def fit_blend(stack: Stack) -> Blend:
    blend, members = _no_blend(stack), stack.logits.shape[1]
    for task in stack.tasks:
        fitted = _fit_task_blend(stack.labelled_for(task), task)
        blend.weights[:, task.columns], blend.bias[task.columns] = fitted[:members, None], fitted[members:]
    return blend


def cross_entropies(task: Task, scores: Floats, targets: Floats) -> Floats:
    """For each row and class of the task; zero where there is no label."""
    losses: Floats = -targets * np.log(scores.clip(min=1e-12))
    if not task.exclusive:
        losses -= (1 - targets) * np.log((1 - scores).clip(min=1e-12))
    return np.nan_to_num(losses)


def class_numbers(stack: Stack, task: Task) -> np.ndarray:
    if not task.exclusive:
        raise SettingError("candidates and forests take one class a row: use boosted trees for the attributes")
    return np.asarray(stack.targets[:, task.columns].argmax(axis=1))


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


def _no_blend(stack: Stack) -> Blend:
    return Blend(np.zeros((stack.logits.shape[1], OUTPUTS), np.float32), np.zeros(OUTPUTS, np.float32))


def _fit_task_blend(stack: Stack, task: Task) -> Floats:
    """One weight for each member, never negative, then a bias for each class."""
    logits, members, total = stack.logits[..., task.columns], stack.logits.shape[1], stack.weights.sum()

    def loss_and_gradient(fitted: Floats) -> tuple[float, Floats]:
        blended = Blend(fitted[:members, None], fitted[members:])(logits)
        loss = stack.weights @ cross_entropies(task, task.probabilities(blended), stack.targets[:, task.columns]).sum(
            axis=1
        )
        slope, _ = stack.slopes(task, blended)
        return float(loss / total), np.concatenate([np.einsum("rc,rmc->m", slope, logits), slope.sum(axis=0)]) / total

    start = np.concatenate([np.full(members, 1 / members), np.zeros(len(task.classes))])
    bounds = [(0, None)] * members + [(None, None)] * len(task.classes)
    fitted: Floats = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return fitted


def _fit_trees(
    stack: Stack, task: Task, view: Flags, blend: Blend, recipe: Learner, seed: int, progress: Progress
) -> str:
    """Boost from the blend, not from zero: a few thousand rows can correct a blend, but can't teach trees one."""
    blended = blend(stack.logits)
    inputs = tree_inputs(blended, stack.logits, stack.features)
    inputs[:, -len(view) :] *= view  # No tree splits on a constant, and every voter's are served the same inputs.
    parameters = {
        "num_class": len(task.classes),
        "max_depth": recipe.depth,
        "num_leaves": min(2**recipe.depth, _MOST_LEAVES),
        "min_data_in_leaf": recipe.smallest_leaf,
        "bagging_freq": 1,
        **repeatable(seed),
        # LightGBM drops the features that no split could use, and then fails if none is left.
        **({"feature_pre_filter": False} if len(inputs) < _FEW_ROWS else {}),
    }
    if recipe.learner == "forest":
        options = {"boosting": "rf", "bagging_fraction": _BOOTSTRAP, "feature_fraction_bynode": recipe.feature_share}
        rows = lightgbm.Dataset(inputs, class_numbers(stack, task), weight=stack.weights)
    else:
        options = {
            "learning_rate": recipe.learning_rate,
            "lambda_l2": 20,
            "bagging_fraction": 0.8,
            "feature_fraction": recipe.feature_share,
        }
        rows = lightgbm.Dataset(inputs, np.zeros(len(blended)))

    def slopes(corrections: Floats, _: object) -> tuple[Floats, Floats]:
        """LightGBM's own multi-class objectives take neither soft labels nor missing ones."""
        return stack.slopes(task, blended[:, task.columns] + corrections)

    def fit() -> Tensors:
        objective = "multiclass" if recipe.learner == "forest" else slopes
        try:
            booster = lightgbm.train(parameters | options | {"objective": objective}, rows, recipe.rounds)
        except lightgbm.basic.LightGBMError:
            raise PostwardenError(f"too few rows have {task.name} labels to fit the stacker: give more data") from None
        return {"text": as_tensor(booster.model_to_string())}

    step = progress.step(fit, parameters, options, recipe.rounds, task, inputs, stack.targets, stack.weights)
    return str(from_tensor(step["text"]))

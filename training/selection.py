"""Choose among the stacker's candidate learners by cross-validation."""

import warnings
from dataclasses import asdict, dataclass, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from tqdm import tqdm

from postwarden.models.arrays import Floats, Tensors
from postwarden.models.stacker import tree_inputs
from postwarden.models.tasks import OUTPUTS
from postwarden.training import metrics
from postwarden.training.fit_stacker import Stack, class_numbers, fit_stacker
from postwarden.training.progress import Progress
from postwarden.training.recipe import Learner, StackerRecipe
from postwarden.training.validation import Predictor, out_of_fold


@dataclass(frozen=True)
class Trial:
    learner: Learner
    in_folds: float  # Weighted F1, as is the next.
    on_dev: float | None  # It chooses nothing.


def try_candidates(stack: Stack, dev_rows: int, recipe: StackerRecipe, seed: int, progress: Progress) -> list[Trial]:
    """On the rows after the dev ones, if there are any."""
    rest = stack.rows(np.arange(dev_rows, len(stack.weights))) if len(stack.weights) > dev_rows else stack
    folds = np.random.default_rng(seed).permutation(len(rest.weights)) % recipe.folds
    trials = []
    for learner in tqdm(recipe.candidates, desc="Candidates", unit=" learners", disable=not recipe.candidates):

        def fit(rows: Stack, learner: Learner = learner) -> Predictor:
            if learner.learner == "mlp":
                return _mlp(rows, learner, seed, progress)
            return fit_stacker(rows, replace(recipe, **asdict(learner)), seed, progress).logits

        on_dev = None
        if rest is not stack:
            on_dev = _f1(stack.rows(np.arange(dev_rows)), out_of_fold(stack, np.zeros(dev_rows), fit))
        trials.append(Trial(learner, _f1(rest, out_of_fold(rest, folds, fit)), on_dev))
    return trials


def with_best(recipe: StackerRecipe, trials: list[Trial]) -> StackerRecipe:
    """The best of the kind that the recipe serves."""
    servable = [trial for trial in trials if trial.learner.learner == recipe.learner]
    return replace(recipe, **asdict(max(servable, key=lambda trial: trial.in_folds).learner)) if trials else recipe


def _f1(stack: Stack, logits: Floats) -> float:
    scores = []
    for task in stack.tasks:
        known = np.flatnonzero(np.isfinite(stack.targets[:, task.first_column]))
        guesses = np.eye(len(task.classes))[logits[known, task.columns].argmax(axis=1)]
        scores.append(metrics.weighted_f1(metrics.confusion(class_numbers(stack.rows(known), task), guesses)))
    return float(np.mean(scores))


def _mlp(stack: Stack, learner: Learner, seed: int, progress: Progress) -> Predictor:
    def inputs_of(logits: Floats, features: Floats) -> Floats:
        return tree_inputs(np.zeros((len(logits), OUTPUTS), np.float32), logits, features * stack.views[0])

    seen = inputs_of(stack.logits, stack.features)
    mean, spread = seen.mean(axis=0), seen.std(axis=0) + 0.1

    def fit_and_predict(inputs: Floats) -> Tensors:
        logits = np.full((len(inputs), OUTPUTS), -np.inf, np.float32)
        for task in stack.tasks:
            known = np.flatnonzero(np.isfinite(stack.targets[:, task.first_column]))
            model = MLPClassifier([learner.units], max_iter=learner.rounds, random_state=seed)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # `rounds` is meant to stop it.
                model.fit((seen[known] - mean) / spread, class_numbers(stack.rows(known), task))
            scores = model.predict_proba((inputs - mean) / spread)[:, : len(model.classes_)]
            logits[:, task.first_column + model.classes_] = np.log(scores.clip(min=1e-12))
        return {"logits": logits}

    def predict(logits: Floats, features: Floats) -> Floats:
        inputs = inputs_of(logits, features)
        return progress.step(lambda: fit_and_predict(inputs), learner, seed, seen, stack.targets, inputs)["logits"]

    return predict

"""Score the dev rows, each by a stacker that was fitted without it, and see what each member adds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from tqdm import tqdm

from postwarden.models.arrays import Floats
from postwarden.models.questions import QUESTIONS
from postwarden.models.stacker import Blend
from postwarden.models.tasks import OUTPUTS, probabilities
from postwarden.training.calibration import fit_calibration
from postwarden.training.corpus import Dev
from postwarden.training.evaluation import Evaluation, compare
from postwarden.training.fit_answers import fit_answer_weights
from postwarden.training.fit_stacker import Stack, cross_entropies, fit_blend, fit_stacker
from postwarden.training.progress import Progress
from postwarden.training.recipe import Recipe
from postwarden.training.sources import folds_of

type Predictor = Callable[[Floats, Floats], Floats]  # From members' logits and features to logits.


@dataclass(frozen=True)
class Validation:
    by_source: dict[str, Evaluation]
    log_loss: float
    answer_weights: dict[str, list[float]]
    calibration: Blend


def validate(stack: Stack, dev: Dev, members: list[str], recipe: Recipe, progress: Progress) -> dict[str, Validation]:
    """The stack's first rows are the dev rows, and `members` are those that give logits."""

    def stacked(rows: Stack) -> Predictor:
        return fit_stacker(rows, recipe.stacker, recipe.seed, progress).logits

    every = list(range(len(members)))
    parts = {
        **{f"{name} alone": ([member], _blended) for member, name in enumerate(members)},
        "All, blended without trees": (every, _blended),
        **{f"Without {name}": (every[:member] + every[member + 1 :], stacked) for member, name in enumerate(members)},
    }
    fits = {recipe.title: (every, stacked), **(parts if len(members) > 1 else {})}
    # A stacker that learns from the training rows needs none of the dev ones, so they are held out all at once.
    folds = folds_of(dev.labelled.texts, 1 if recipe.stacker.rows == "training" else recipe.stacker.folds)
    return {
        title: _judge(dev, stack, out_of_fold(replace(stack, logits=stack.logits[:, chosen]), folds, fit), recipe)
        for title, (chosen, fit) in tqdm(fits.items(), desc="Stacker on dev", unit=" fits", mininterval=10)
    }


def correlations(stack: Stack, dev: Dev, members: list[str]) -> dict[str, dict[str, float]]:
    """Pearson's, between each two members' scores for each class on the dev rows. NaN where one never varies."""
    scores = [probabilities(stack.logits[: len(dev.sources), member]) for member in range(len(members))]
    columns = {name: task.first_column + index for task in stack.tasks for index, name in enumerate(task.classes)}
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            f"{name}, {other}": {each: np.corrcoef(ours[:, at], theirs[:, at])[0, 1] for each, at in columns.items()}
            for (name, ours), (other, theirs) in combinations(zip(members, scores, strict=True), 2)
        }


def out_of_fold(stack: Stack, folds: np.ndarray, fit: Callable[[Stack], Predictor]) -> Floats:
    """For the stack's first rows, which are those that have folds."""
    logits = np.empty((len(folds), OUTPUTS), np.float32)
    for fold in np.unique(folds):
        held = np.flatnonzero(folds == fold)
        predict = fit(stack.rows(np.delete(np.arange(len(stack.weights)), held)))
        logits[held] = predict(stack.logits[held], stack.features[held])
    return logits


def _blended(rows: Stack) -> Predictor:
    blend = fit_blend(rows)
    return lambda logits, _: blend(logits)


def _judge(dev: Dev, stack: Stack, logits: Floats, recipe: Recipe) -> Validation:
    targets = dev.labelled.targets()
    calibration = fit_calibration(logits, targets)
    scores = probabilities(calibration(logits[:, None]))
    weights = {question.name: [1.0] * len(question.answers) for question in QUESTIONS}
    if recipe.stacker.answers == "macro_f1":
        weights = fit_answer_weights(dev.labelled, scores)
    by_source = {}
    for source in dict.fromkeys(dev.sources):
        rows = np.array(dev.sources) == source
        answers = {question.name: question.decide(scores[rows], weights[question.name]) for question in QUESTIONS}
        by_source[source] = compare(dev.labelled.where(rows), scores[rows], answers)
    loss = sum(cross_entropies(task, scores[:, task.columns], targets[:, task.columns]).sum() for task in stack.tasks)
    return Validation(by_source, float(loss / len(scores)), weights, calibration)

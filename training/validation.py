"""Score the dev rows, each by a stacker that was fitted without it, and see what each member adds."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from models.arrays import Floats
from models.questions import QUESTIONS
from models.stacker import Blend
from models.tasks import OUTPUTS, TASKS, probabilities
from training.calibration import fit_calibration
from training.evaluation import Evaluation, compare
from training.fit_answers import fit_answer_weights
from training.fit_stacker import Stack, cross_entropies, fit_blend, fit_stacker
from training.labelled import Labelled
from training.recipe import StackerRecipe

Predictor = Callable[[Floats, Floats], Floats]  # From members' logits and meta-features to logits.
ENSEMBLE = "The ensemble"


@dataclass(frozen=True)
class Dev:
    labelled: Labelled
    sources: list[str]  # For each row.


@dataclass(frozen=True)
class Validation:
    by_source: dict[str, Evaluation]
    log_loss: float
    answer_weights: dict[str, list[float]]
    calibration: Blend


def validate(stack: Stack, dev: Dev, members: list[str], recipe: StackerRecipe, seed: int) -> dict[str, Validation]:
    """The stack's first rows are the dev rows."""

    def stacked(rows: Stack) -> Predictor:
        return fit_stacker(rows, recipe, seed).logits

    every = list(range(len(members)))
    variants = {
        **{f"{name} alone": ([member], _blended) for member, name in enumerate(members)},
        "All, blended without trees": (every, _blended),
        ENSEMBLE: (every, stacked),
        **{
            f"Without {name}": (every[:member] + every[member + 1 :], stacked)
            for member, name in enumerate(members)
            if len(every) > 1
        },
    }
    folds = np.random.default_rng(seed).permutation(len(dev.sources)) % recipe.folds
    return {
        title: _judge(dev, _out_of_fold(replace(stack, logits=stack.logits[:, chosen]), folds, fit))
        for title, (chosen, fit) in tqdm(variants.items(), desc="Stacker on dev", unit=" variants", mininterval=10)
    }


def _blended(rows: Stack) -> Predictor:
    blend = fit_blend(rows)
    return lambda logits, _: blend(logits)


def _out_of_fold(stack: Stack, folds: np.ndarray, fit: Callable[[Stack], Predictor]) -> Floats:
    logits = np.empty((len(folds), OUTPUTS), np.float32)
    for fold in np.unique(folds):
        held = np.flatnonzero(folds == fold)
        predict = fit(stack.rows(np.delete(np.arange(len(stack.weights)), held)))
        logits[held] = predict(stack.logits[held], stack.features[held])
    return logits


def _judge(dev: Dev, logits: Floats) -> Validation:
    calibration = fit_calibration(logits, dev.labelled.targets())
    scores = probabilities(calibration(logits[:, None]))
    weights = fit_answer_weights(dev.labelled, scores)
    by_source = {}
    for source in dict.fromkeys(dev.sources):
        rows = np.array(dev.sources) == source
        answers = {question.name: question.decide(scores[rows], weights[question.name]) for question in QUESTIONS}
        by_source[source] = compare(dev.labelled.where(rows), scores[rows], answers)
    targets = dev.labelled.targets()
    loss = sum(cross_entropies(task, scores[:, task.columns], targets[:, task.columns]).sum() for task in TASKS)
    return Validation(by_source, float(loss / len(scores)), weights, calibration)

"""Score the dev rows, each by a stacker that was fitted without it, and see what each member adds."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from models.arrays import Floats
from models.questions import QUESTIONS
from models.tasks import OUTPUTS, TASKS
from training.evaluation import Evaluation, compare
from training.fit_answers import fit_answer_weights
from training.fit_stacker import Stack, cross_entropies, fit_blend, fit_stacker
from training.labelled import Labelled
from training.recipe import StackerRecipe

Predictor = Callable[[Floats, Floats], Floats]  # From members' logits and meta-features to scores.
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


def validate(stack: Stack, dev: Dev, members: list[str], recipe: StackerRecipe, seed: int) -> dict[str, Validation]:
    """The stack's first rows are the dev rows."""

    def stacked(rows: Stack) -> Predictor:
        return fit_stacker(rows, recipe, seed).scores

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
    return lambda logits, _: np.hstack([task.probabilities(blend(logits)[:, task.columns]) for task in TASKS])


def _out_of_fold(stack: Stack, folds: np.ndarray, fit: Callable[[Stack], Predictor]) -> Floats:
    scores = np.empty((len(folds), OUTPUTS), np.float32)
    for fold in np.unique(folds):
        held = np.flatnonzero(folds == fold)
        predict = fit(stack.rows(np.delete(np.arange(len(stack.weights)), held)))
        scores[held] = predict(stack.logits[held], stack.features[held])
    return scores


def _judge(dev: Dev, scores: Floats) -> Validation:
    weights = fit_answer_weights(dev.labelled, scores)
    by_source = {}
    for source in dict.fromkeys(dev.sources):
        rows = np.array(dev.sources) == source
        answers = {question.name: question.decide(scores[rows], weights[question.name]) for question in QUESTIONS}
        by_source[source] = compare(dev.labelled.where(rows), scores[rows], answers)
    targets = dev.labelled.targets()
    loss = sum(cross_entropies(task, scores[:, task.columns], targets[:, task.columns]).sum() for task in TASKS)
    return Validation(by_source, float(loss / len(scores)), weights)

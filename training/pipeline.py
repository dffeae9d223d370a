"""Train a recipe, step by step, into a bundle."""

import logging
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from postwarden.models.bundle import CARD, Bundle, save_bundle
from postwarden.models.members import StoredMember
from postwarden.training.card import Findings, model_card
from postwarden.training.corpus import gather
from postwarden.training.fit_members import fit_members
from postwarden.training.fit_spans import with_spans
from postwarden.training.fit_stacker import Stack, fit_stacker
from postwarden.training.progress import Progress
from postwarden.training.recipe import Recipe
from postwarden.training.selection import try_candidates, with_best
from postwarden.training.stack_rows import build_stack
from postwarden.training.trainer import Encoders, Materials
from postwarden.training.validation import correlations, validate

log = logging.getLogger(__name__)


def train(recipes: list[Recipe], data: Path, out: Path) -> str:
    """Write the first recipe's bundle, with the others' scores in its card, and return its label."""
    progress = Progress(out)
    encoders: Encoders = {}
    if progress.is_resumed:
        log.info("Resuming: the steps that an earlier run finished are not repeated")
    for variant in recipes[1:]:
        if variant.data != recipes[0].data:
            gather(variant, data)  # A slip in its sources should show now, not in an hour.
    with threadpool_limits(1):  # Or the result would depend on the number of cores.
        bundle, findings = _bundle(recipes[0], data, progress, encoders)
        variants = [_study(recipe, data, progress, encoders)[0] for recipe in recipes[1:]]
    label = save_bundle(bundle, progress.draft)
    (progress.draft / CARD).write_text(model_card(label, findings, variants), "utf-8")
    progress.finish()
    return label


def _bundle(recipe: Recipe, data: Path, progress: Progress, encoders: Encoders) -> tuple[Bundle, Findings]:
    findings, materials, members, stack = _study(recipe, data, progress, encoders)
    validation = findings.validations[recipe.title]
    stacker = fit_stacker(stack, findings.recipe.stacker, recipe.seed, progress)
    stacker = replace(stacker, calibration=validation.calibration)
    bundle = Bundle(recipe.name, materials.corpus.lexicon, members, stacker, validation.answer_weights)
    if recipe.spans:
        log.info("Fitting the spans")
        bundle = with_spans(bundle, data, recipe.spans, recipe.seed)
    return bundle, findings


def _study(
    recipe: Recipe, data: Path, progress: Progress, encoders: Encoders
) -> tuple[Findings, Materials, list[StoredMember], Stack]:
    """All up to the scores on dev."""
    corpus = gather(recipe, data)
    log.info("Training the members of %s", recipe.name)
    materials = Materials(corpus, data, recipe.seed, progress, encoders)
    fitted = fit_members(recipe, materials)

    log.info("Fitting the stacker of %s", recipe.name)
    stack = build_stack(fitted, corpus, recipe)
    trials = try_candidates(stack, len(corpus.dev.sources), recipe.stacker, recipe.seed, progress)
    recipe = replace(recipe, stacker=with_best(recipe.stacker, trials))
    scorers = [member.kind for member in fitted.members if not member.gives_features]
    findings = Findings(
        recipe,
        rows=max(len(rows.texts) for rows in corpus.by_labels.values()),
        tasks=stack.tasks,
        validations=validate(stack, corpus.dev, scorers, recipe, progress),
        correlations=correlations(stack, corpus.dev, scorers),
        trials=trials,
    )
    log.info("%s on dev: %s", recipe.name, findings.summary)
    return findings, materials, fitted.members, stack

"""From a bundle and labelled rows to the adapted bundle."""

import logging
from dataclasses import replace

from postwarden.models.arrays import Floats
from postwarden.models.bundle import Bundle
from postwarden.models.device import CPU
from postwarden.models.ensemble import Ensemble
from postwarden.models.rules import packaged_rules, relax_offense
from postwarden.training.adapting.correction import Correction, Inputs, corrected, read_inputs
from postwarden.training.adapting.lessons import Lessons, gather_lessons
from postwarden.training.adapting.offense import best_leniency
from postwarden.training.adapting.recipe import AdaptOptions, AdaptRecipe
from postwarden.training.adapting.regression import cross_entropy, logits_of, no_correction, regress
from postwarden.training.adapting.split import withhold
from postwarden.training.comparison import decisions
from postwarden.training.fit_answers import fit_answer_weights
from postwarden.training.labelled import UNLABELLED, Labelled
from postwarden.training.metrics import Flags

log = logging.getLogger(__name__)


def fit_adapted(base: Bundle, rows: Labelled, recipe: AdaptRecipe) -> Bundle:
    bundle, decided = _with_correction(base, rows, recipe), rows.where(decisions(rows) != UNLABELLED)
    if not decided.texts:
        return bundle
    if (rows.labels["offense"] != UNLABELLED).any():
        return replace(bundle, policy=packaged_rules())
    leniency = best_leniency(Ensemble(bundle, CPU).score(decided.texts), decisions(decided) == 1)
    return replace(bundle, policy=relax_offense(packaged_rules(), leniency))


def _with_correction(base: Bundle, rows: Labelled, recipe: AdaptRecipe) -> Bundle:
    lessons = gather_lessons(rows, Ensemble(base, CPU), recipe.adapt, recipe.seed)
    inputs = read_inputs(base, lessons.tokens, lessons.rows >= 0)
    for_choosing = withhold(rows, base.lexicon, recipe.seed)[lessons.rows] & (lessons.rows >= 0)
    penalties, correction = _best_penalties(lessons, inputs, for_choosing, recipe.adapt)
    log.info("Fitting %s, with a penalty of %g on the n-grams", ", ".join(lessons.taught), penalties[1])

    # The stacker's trees read the members too, and answer a correction with a small one of their own. So this last fit
    # starts from what a corrected bundle really says.
    logits = logits_of(_scores(corrected(base, correction, inputs.buckets), lessons)) - inputs.shift(correction)
    correction = regress(correction, inputs, logits, lessons.targets, lessons.weights, penalties)
    bundle = corrected(base, correction, inputs.buckets)
    return replace(bundle, name=recipe.name, answer_weights=_answer_weights(bundle, lessons))


def _best_penalties(
    lessons: Lessons, inputs: Inputs, for_choosing: Flags, options: AdaptOptions
) -> tuple[tuple[float, float], Correction]:
    """Decisions that turn on a few words need a low penalty on the n-grams, and noisy ones a high one."""
    logits, correction, trials = logits_of(lessons.old_scores), no_correction(lessons.taught, inputs), []
    for penalty in sorted(options.ngram_penalties, reverse=True):
        penalties = (options.layer_penalty, penalty)
        correction = regress(correction, inputs, logits, lessons.targets, lessons.weights * ~for_choosing, penalties)
        losses, _ = cross_entropy(logits + inputs.shift(correction), lessons.targets, correction.columns)
        trials.append((losses @ (lessons.weights * for_choosing), penalties, correction))
    return min(trials, key=lambda trial: trial[0])[1:]


def _answer_weights(bundle: Bundle, lessons: Lessons) -> dict[str, list[float]]:
    fitted = fit_answer_weights(lessons.given, _scores(bundle, lessons))
    return {name: fitted[name] if name in lessons.taught else old for name, old in bundle.answer_weights.items()}


def _scores(bundle: Bundle, lessons: Lessons) -> Floats:
    return Ensemble(bundle, CPU).passage_scores(lessons.tokens)

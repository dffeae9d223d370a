"""Adapt a bundle to labelled rows, and measure it on those that were withheld."""

import logging
from pathlib import Path

from threadpoolctl import threadpool_limits

from postwarden.models.bundle import CARD, PACKAGED, load_bundle, save_bundle
from postwarden.models.classifier import Classifier
from postwarden.models.device import CPU
from postwarden.models.errors import SettingError
from postwarden.training.adapting.card import Adaptation, adapted_card
from postwarden.training.adapting.correction import check_adaptable
from postwarden.training.adapting.fit import fit_adapted
from postwarden.training.adapting.recipe import AdaptRecipe
from postwarden.training.adapting.split import usable, withhold
from postwarden.training.comparison import compare_bundles
from postwarden.training.labelled import Labelled
from postwarden.training.progress import Progress

log = logging.getLogger(__name__)


def adapt(
    recipe: AdaptRecipe, labelled: Labelled, out: Path, model: Path | None = None, policy: Path | None = None
) -> Adaptation:
    """Write the adapted bundle. It never learns from the withheld rows, so their figures are its own."""
    model = model or PACKAGED
    base, label = load_bundle(model)
    check_adaptable(base, label)
    before = Classifier(model, CPU, policy)
    rows = usable(labelled, before, base.lexicon)
    _claim(out)

    withheld = withhold(rows, base.lexicon, recipe.seed)
    learnt_from = rows.where(~withheld)
    log.info("Adapting %s to %d rows, with %d more withheld", label, len(learnt_from.texts), withheld.sum())
    with threadpool_limits(1):  # Or the result would depend on the number of cores.
        bundle = fit_adapted(base, learnt_from, recipe)
        save_bundle(bundle, out)
        on_withheld = compare_bundles(before, Classifier(out, CPU, policy), rows.where(withheld))
    adaptation = Adaptation(learnt_from, bundle.policy, on_withheld)
    older_card = (model / CARD).read_text("utf-8", "replace") if (model / CARD).is_file() else ""
    (out / CARD).write_text(adapted_card(adaptation, recipe, older_card), "utf-8")
    return adaptation


def _claim(out: Path) -> None:
    """Adapting is too quick to be worth resuming, and another training's steps are not ours to remove."""
    if Progress(out).is_resumed:
        raise SettingError(f"{out} holds an unfinished training: give --out a new or empty folder")

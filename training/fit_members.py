"""Train a recipe's members: once, once for each voter, or once without each fold."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch

from postwarden.models.arrays import Ints, Tensors
from postwarden.models.errors import PostwardenError
from postwarden.models.members import StoredMember
from postwarden.training.fit_gru import gru_trainer
from postwarden.training.fit_hashtags import hashtag_trainer
from postwarden.training.fit_linear import hand_trainer, ngram_trainer
from postwarden.training.recipe import Recipe
from postwarden.training.sources import folds_of
from postwarden.training.trainer import Materials, Trainer

if TYPE_CHECKING:
    from postwarden.models.gru.context import ContextEncoder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fitted:
    members: list[StoredMember]
    without_fold: list[list[StoredMember]]  # For each fold, if the stacker's rows are out of fold.
    context: ContextEncoder | None


def fit_members(recipe: Recipe, materials: Materials) -> Fitted:
    # The operations are small. A second thread gains little, makes the result depend on the number of cores,
    # and is twenty times slower when something else wants a core.
    torch.set_num_threads(1)
    trained = [(trainer, list(_copies(trainer, recipe, materials))) for trainer in _trainers(recipe, materials)]
    folds = range(recipe.stacker.folds if recipe.stacker.rows == "out_of_fold" else 0)
    return Fitted(
        [trainer.member(copies) for trainer, copies in trained],
        [[trainer.member([copies[fold]]) for trainer, copies in trained] for fold in folds],
        trained[0][0].context,
    )


def _trainers(recipe: Recipe, materials: Materials) -> Iterator[Trainer]:
    """The GRU is first, and the hashtags last."""
    if recipe.gru:
        yield gru_trainer(recipe.gru, materials)
    if recipe.char_ngrams:
        yield ngram_trainer("char_ngrams", recipe.char_ngrams, materials)
    if recipe.word_ngrams:
        yield ngram_trainer("word_ngrams", recipe.word_ngrams, materials)
    if recipe.hand_features:
        yield hand_trainer(recipe.hand_features, materials)
    if recipe.hashtags:
        yield hashtag_trainer(recipe.hashtags, materials)


def _copies(trainer: Trainer, recipe: Recipe, materials: Materials) -> Iterator[Tensors]:
    posts = trainer.examples.tokens.posts
    splits = [np.arange(len(posts), dtype=np.int32)] * (recipe.stacker.votes if trainer.kind == "gru" else 1)
    if recipe.stacker.rows == "out_of_fold":
        folds = folds_of(materials.corpus.originals, recipe.stacker.folds)[posts]
        splits = [splits[0][folds != fold] for fold in range(recipe.stacker.folds)]
    if not all(map(len, splits)):
        raise PostwardenError(f"the sources have too few rows to train {trainer.kind} on: give more data")

    def fit(number: int, rows: Ints) -> Tensors:
        assert trainer.fit
        log.info("Training %s, %d of %d", trainer.kind, number + 1, len(splits))
        torch.manual_seed(recipe.seed + number)  # Each step's own, so that a resumed training gives the same bundle.
        return trainer.fit(rows)

    inputs = (
        trainer.kind,
        getattr(recipe, trainer.kind),
        trainer.examples.fingerprint,
        *sorted(trainer.shared.items()),
    )
    for number, rows in enumerate(splits):
        yield (
            materials.progress.step(partial(fit, number, rows), inputs, rows, recipe.seed, number)
            if trainer.fit
            else {}
        )

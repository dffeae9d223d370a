"""Run the members on the rows that the stacker learns from."""

import re
from dataclasses import replace
from random import Random

import numpy as np
from numpy.typing import NDArray

from postwarden.models.features.hand import FEATURES
from postwarden.models.members import Members, StoredMember
from postwarden.models.tasks import OUTPUTS, TASKS
from postwarden.models.text.tokens import tokenise
from postwarden.training.corpus import Corpus
from postwarden.training.descent import Examples
from postwarden.training.fit_members import Fitted
from postwarden.training.fit_stacker import Stack
from postwarden.training.recipe import Recipe
from postwarden.training.rows import human_rows, join
from postwarden.training.sources import folds_of
from postwarden.training.synthetic.noise import invented_name

_TAG = re.compile(r"(?<=(?<!&)#)[\w\u0900-\u0963]+")


def build_stack(fitted: Fitted, corpus: Corpus, recipe: Recipe) -> Stack:
    """The dev rows come first. The members run as they will be served, rounding and all."""

    def read(stored: list[StoredMember], examples: Examples) -> Stack:
        members = Members(stored, context=fitted.context)
        logits, features, _ = members.with_tags(members.read(examples.tokens))
        return Stack(logits, features, examples.targets, examples.weights)

    examples = _examples(corpus, recipe)
    if fitted.without_fold:
        folds = folds_of(corpus.dev.labelled.texts, recipe.stacker.folds)
        rows = [np.flatnonzero(folds == fold).astype(np.int32) for fold in range(recipe.stacker.folds)]
        parts = [read(stored, examples.only(held)) for stored, held in zip(fitted.without_fold, rows, strict=True)]
        stack = Stack.joined(parts).rows(np.argsort(np.concatenate(rows)))
    else:
        stack = read(fitted.members, examples)
    for task in set(TASKS) - set(stack.tasks):  # Untrained outputs are noise, which the trees must not learn from.
        stack.logits[..., task.columns] = 0
    return replace(stack, views=_views(stack.features.shape[1], fitted.members[0], recipe))


def _examples(corpus: Corpus, recipe: Recipe) -> Examples:
    others, lexicon = corpus.for_stacker, corpus.lexicon
    weighted = replace(others, weights=others.weights * recipe.stacker.teacher_weight)
    known = join([human_rows(corpus.dev.labelled), weighted])
    if not (recipe.hashtags and recipe.hashtags.renamed_weight):
        return Examples.of(known, lexicon)
    # The text members have learnt the training tags by name, which leaves a vector nothing to add. Its worth
    # shows on a tag that they can't read, so tagged rows come again with new names and the same vectors.
    tagged = others.take(np.unique(tokenise(others.texts, lexicon).tags.posts))
    tagged = replace(tagged, weights=tagged.weights * recipe.hashtags.renamed_weight)
    random = Random(recipe.seed)
    renamed = [_TAG.sub(lambda _: invented_name(random), text) for text in tagged.texts]
    examples = Examples.of(join([known, replace(tagged, texts=renamed)]), lexicon)
    return replace(examples, tokens=examples.tokens._replace(tags=tokenise(known.texts + tagged.texts, lexicon).tags))


def _views(width: int, first: StoredMember, recipe: Recipe) -> NDArray[np.bool_]:
    """The features that each voter's trees may use: of the GRU's, only those of its own copy."""
    votes = recipe.stacker.votes
    views = np.ones((votes, width), bool)
    views[:, : len(FEATURES)] = np.isin(FEATURES, recipe.stacker.meta_features)
    if votes > 1:
        of_a_copy = OUTPUTS + first.tensors["copy0/output.weight"].shape[1]
        views[:, len(FEATURES) : len(FEATURES) + votes * of_a_copy] = np.eye(votes).repeat(of_a_copy, axis=1)
    return views

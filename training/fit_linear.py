"""Train the n-gram and hand-feature members: by descent on soft labels, or with scikit-learn."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from postwarden.models.arrays import Floats, Hashes, Ints, Tensors, as_tensor
from postwarden.models.errors import PostwardenError
from postwarden.models.features.bags import Bags, pack_bags
from postwarden.models.features.hand import hand_features
from postwarden.models.features.ngrams import char_ngrams, word_ngrams
from postwarden.models.features.tf_idf import TfIdf, vectoriser
from postwarden.models.gru.tables import BagTable, bag_sums, weights_of
from postwarden.models.linear import HandFeatureModel
from postwarden.models.options import NgramOptions, TfIdfOptions
from postwarden.models.tasks import OUTPUTS
from postwarden.models.text.lexicon import are_rude
from postwarden.models.text.passage_text import spaced_texts
from postwarden.models.text.tokens import Tokens
from postwarden.training.descent import Examples, descend
from postwarden.training.recipe import HandRecipe, NgramRecipe, Regression, Schedule
from postwarden.training.trainer import Materials, Trainer

_ONE_SIDED = 10.0  # The logit of a class that all rows have, or none.


class _NgramRegression(nn.Module):
    def __init__(self, buckets: int) -> None:
        super().__init__()
        self.table = BagTable(buckets, OUTPUTS)
        self.bias = nn.Parameter(torch.zeros(OUTPUTS))


def ngram_trainer(kind: str, recipe: NgramRecipe, materials: Materials) -> Trainer:
    if recipe.tf_idf:
        return _tf_idf_trainer(kind, recipe.tf_idf, recipe.regression, materials)
    shape, schedule, examples = recipe.shape, recipe.schedule, materials.examples(recipe.schedule)
    assert shape and schedule  # noqa: PT018

    def fit(rows: Ints) -> Tensors:
        model = _NgramRegression(shape.buckets)
        sums_of = (_char_sums if kind == "char_ngrams" else _word_sums)(model.table, examples.tokens, shape)
        descend(kind, model, lambda batch: sums_of(batch) + model.bias, examples, rows, schedule)
        return weights_of(model)

    return Trainer(kind, asdict(shape), examples, fit)


def hand_trainer(recipe: HandRecipe, materials: Materials) -> Trainer:
    examples = materials.examples(recipe.schedule)
    shared = {"insults": _insults(examples.tokens, recipe.insults)} if recipe.feature_set == "groutar" else {}
    measure = HandFeatureModel(shared, recipe.feature_set).features
    measured = cache(lambda: measure(examples.tokens, hand_features(examples.tokens)))

    def fit(rows: Ints) -> Tensors:
        mean, spread = measured().mean(axis=0), measured().std(axis=0) + 0.01
        standard = (measured() - mean) / spread
        if recipe.regression:
            fitted = _regression(standard[rows], examples.targets[rows], recipe.regression, dual=False)
        else:
            assert recipe.schedule
            fitted = dense_regression("hand_features", standard, examples, rows, recipe.schedule)
        weight = fitted["weight"] / spread
        return {"weight": weight, "bias": fitted["bias"] - weight @ mean}

    learns = bool(recipe.regression or recipe.schedule)
    options = {"feature_set": recipe.feature_set}
    return Trainer("hand_features", options, examples, fit if learns else None, shared, gives_features=not learns)


def dense_regression(title: str, features: Floats, examples: Examples, rows: Ints, schedule: Schedule) -> Tensors:
    model, inputs = nn.Linear(features.shape[1], OUTPUTS), torch.from_numpy(features)
    descend(title, model, lambda batch: model(inputs[batch]), examples, rows, schedule)
    return weights_of(model)


def _char_sums(table: BagTable, tokens: Tokens, shape: NgramOptions) -> Callable[[Ints], Tensor]:
    ngrams = char_ngrams(tokens.words, shape.shortest, shape.longest, shape.buckets)

    def sums_of(batch: Ints) -> Tensor:
        passages = pack_bags(Bags(tokens.ids, tokens.starts, tokens.lengths), batch)
        distinct, local_ids = np.unique(passages.rows, return_inverse=True)
        return bag_sums(table.sums(pack_bags(ngrams, distinct)), passages._replace(rows=local_ids.astype(np.int32)))

    return sums_of


def _word_sums(table: BagTable, tokens: Tokens, shape: NgramOptions) -> Callable[[Ints], Tensor]:
    ngrams = word_ngrams(tokens, shape.shortest, shape.longest, shape.buckets)
    return lambda batch: table.sums(pack_bags(ngrams, batch))


def _tf_idf_trainer(kind: str, options: TfIdfOptions, regression: Regression | None, materials: Materials) -> Trainer:
    examples = materials.examples(None)

    def count() -> Tensors:
        limits = {"max_features": options.most, "min_df": options.fewest_posts, "max_df": options.commonest_share}
        try:
            counted = vectoriser(kind, options, **limits).fit(spaced_texts(examples.tokens))
        except ValueError:
            raise PostwardenError(f"no n-gram is within the limits of {kind}.tf_idf: widen them") from None
        return {"vocabulary": as_tensor(counted.get_feature_names_out().tolist()), "idf": counted.idf_}

    shared = materials.progress.step(count, kind, options, examples.fingerprint)
    weighted = cache(lambda: TfIdf(kind, options, shared).sparse(examples.tokens))

    def fit(rows: Ints) -> Tensors:
        assert regression
        return _regression(weighted()[rows], examples.targets[rows], regression, dual=True)

    return Trainer(kind, asdict(options), examples, fit if regression else None, shared, gives_features=not regression)


def _regression(features: Any, targets: Floats, recipe: Regression, dual: bool) -> Tensors:
    """The dual is the quicker to solve where there are more features than rows."""
    weight, bias = np.zeros((OUTPUTS, features.shape[1]), np.float32), np.zeros(OUTPUTS, np.float32)
    for column, labels in enumerate(targets.T):
        known = np.flatnonzero(np.isfinite(labels))
        if len(answers := np.unique(labels[known] > 0.5)) == 2:
            model = LogisticRegression(C=recipe.c, solver="liblinear", dual=dual, tol=0.01, random_state=0)
            model.fit(features[known], labels[known] > 0.5)
            weight[column], bias[column] = model.coef_[0], model.intercept_[0]
        elif len(answers):
            bias[column] = _ONE_SIDED if answers[0] else -_ONE_SIDED
    return {"weight": weight, "bias": bias}


def _insults(tokens: Tokens, most: int) -> Hashes:
    """The commonest rude words."""
    is_insult = are_rude(tokens.traits)
    counts = np.bincount(tokens.ids, minlength=len(is_insult))[is_insult]
    return np.sort(tokens.words.hashes[is_insult][np.argsort(-counts, stable=True)[:most]])

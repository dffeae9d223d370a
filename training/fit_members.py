"""Train each kind of member in torch, and store it as the serving code reads it."""

from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor, nn

from models.arrays import Ints, Tensors
from models.features.bags import Bags, pack_bags
from models.features.hand import hand_features
from models.features.ngrams import char_ngrams, word_ngrams
from models.gru.network import BagTable, GruNetwork, bag_sums, pad
from models.members import StoredMember
from models.options import GruOptions, NgramOptions
from models.tasks import OUTPUTS
from training.descent import Examples, descend
from training.recipe import MemberRecipe, Schedule


class _NgramRegression(nn.Module):
    def __init__(self, buckets: int) -> None:
        super().__init__()
        self.table = BagTable(buckets, OUTPUTS)
        self.bias = nn.Parameter(torch.zeros(OUTPUTS))


def fit_gru(examples: Examples, recipe: MemberRecipe[GruOptions]) -> StoredMember:
    shape, schedule = recipe.shape, recipe.schedule
    network = GruNetwork(shape, schedule.dropout, schedule.word_dropout)
    subwords = char_ngrams(examples.tokens.words, shape.shortest, shape.longest, shape.buckets)
    cpu = torch.device("cpu")
    descend("GRU", network, lambda batch: network(pad(examples.tokens.only(batch), subwords, cpu)), examples, schedule)
    return StoredMember("gru", asdict(shape), stored_tensors(network))


def fit_char_ngrams(examples: Examples, recipe: MemberRecipe[NgramOptions]) -> StoredMember:
    shape, tokens = recipe.shape, examples.tokens
    model = _NgramRegression(shape.buckets)
    ngrams = char_ngrams(tokens.words, shape.shortest, shape.longest, shape.buckets)

    def logits_of(batch: Ints) -> Tensor:
        passages = pack_bags(Bags(tokens.ids, tokens.starts, tokens.lengths), batch)
        distinct, local_ids = np.unique(passages.rows, return_inverse=True)
        words = model.table.sums(pack_bags(ngrams, distinct))
        return bag_sums(words, passages._replace(rows=local_ids.astype(np.int32))) + model.bias

    descend("Character n-grams", model, logits_of, examples, recipe.schedule)
    return StoredMember("char_ngrams", asdict(shape), stored_tensors(model))


def fit_word_ngrams(examples: Examples, recipe: MemberRecipe[NgramOptions]) -> StoredMember:
    shape = recipe.shape
    model = _NgramRegression(shape.buckets)
    ngrams = word_ngrams(examples.tokens, shape.shortest, shape.longest, shape.buckets)
    descend(
        "Word n-grams",
        model,
        lambda batch: model.table.sums(pack_bags(ngrams, batch)) + model.bias,
        examples,
        recipe.schedule,
    )
    return StoredMember("word_ngrams", asdict(shape), stored_tensors(model))


def fit_hand_features(examples: Examples, schedule: Schedule) -> StoredMember:
    features = hand_features(examples.tokens)
    mean, spread = features.mean(axis=0), features.std(axis=0) + 0.01
    standard = torch.from_numpy((features - mean) / spread)
    model = nn.Linear(features.shape[1], OUTPUTS)
    descend("Hand features", model, lambda batch: model(standard[batch]), examples, schedule)
    tensors = stored_tensors(model)
    weight = tensors["weight"] / spread
    return StoredMember("hand_features", {}, {"weight": weight, "bias": tensors["bias"] - weight @ mean})


def stored_tensors(module: nn.Module) -> Tensors:
    """The module's weights, with its table in 8 bits and a scale for each column."""
    tensors = {name: values.numpy() for name, values in module.state_dict().items()}
    if (table := tensors.pop("table.weight", None)) is not None:
        scales = np.abs(table).max(axis=0).clip(min=1e-6) / 127
        tensors |= {"table": np.rint(table / scales).astype(np.int8), "scales": scales}
    return tensors

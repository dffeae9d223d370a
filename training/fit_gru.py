"""Train the recurrent member."""

from dataclasses import asdict, replace
from functools import cache

import torch

from postwarden.models.arrays import Ints, Tensors, grouped
from postwarden.models.device import CPU
from postwarden.models.gru.network import Dropouts, GruNetwork
from postwarden.models.gru.tables import weights_of
from postwarden.models.gru.torch_gru import CONTEXT, VECTORS, load_reader
from postwarden.training.descent import descend
from postwarden.training.fit_vectors import fit_vectors
from postwarden.training.recipe import GruRecipe
from postwarden.training.trainer import Materials, Trainer


def gru_trainer(recipe: GruRecipe, materials: Materials) -> Trainer:
    shape, schedule, examples = recipe.shape, recipe.schedule, materials.examples(recipe.schedule)
    encoder, context = materials.encoder(recipe.context) if recipe.context else ({}, None)
    vectors = fit_vectors(recipe.vectors, shape, materials) if recipe.vectors else {}
    if vectors:
        shape = replace(shape, width=vectors["vectors"].shape[1])  # A user's file has its own.
    shared = grouped(VECTORS, vectors) | grouped(CONTEXT, encoder)
    reader = load_reader(shape, shared, CPU, context)
    padder = cache(lambda: reader.padder(examples.tokens, torch.device(CPU)))

    def fit(rows: Ints) -> Tensors:
        network = GruNetwork(shape, reader, Dropouts(schedule.dropout, schedule.word_dropout, schedule.spatial_dropout))
        descend(shape.cell.upper(), network, lambda batch: network(padder()(batch))[0], examples, rows, schedule)
        return weights_of(network)

    return Trainer("gru", asdict(shape), examples, fit, shared, recipe.gives_features, context)

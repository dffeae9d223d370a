"""Each fast path against the library that defines it."""

import lightgbm
import numpy as np
import pytest
import torch

from models.features.hand import hand_features
from models.gru.cpu import CpuGru
from models.gru.inputs import Reader
from models.gru.network import GruNetwork
from models.gru.tables import stored, weights_of
from models.gru.torch_gru import TorchGru
from models.matmul import apply, dense
from models.options import GruOptions
from models.text.tokens import tokenise
from models.trees import parse_forest, raw_scores
from tests.helpers import SAMPLE_TEXTS

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
FOREST = {"boosting": "rf", "bagging_fraction": 0.6, "bagging_freq": 1}


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(0, 3, 2), (1, 1, 1), (5, 64, 192), (7, 25, 14), (8, 3, 65)])
def test_a_dense_layer_is_numpys(rows, inputs, outputs):
    random = np.random.default_rng(0)
    values, weight, bias = (
        random.normal(size=shape).astype(np.float32) for shape in ((rows, inputs), (outputs, inputs), outputs)
    )
    np.testing.assert_allclose(apply(dense(weight, bias), values)[:, :outputs], values @ weight.T + bias, atol=1e-4)


def assert_gru_parity(options, tensors, lexicon, device):
    tokens = tokenise([*SAMPLE_TEXTS, "a", " ".join(SAMPLE_TEXTS)], lexicon)
    features = hand_features(tokens)
    expected = TorchGru(options, tensors, device).logits(tokens, features)
    np.testing.assert_allclose(CpuGru(options, tensors).logits(tokens, features), expected, atol=0.02)


@pytest.mark.parametrize("device", DEVICES)
def test_the_packaged_gru_is_torchs(bundle, device):
    (gru,) = (member for member in bundle.members if member.kind == "gru")
    assert_gru_parity(GruOptions(**gru.options), gru.tensors, bundle.lexicon, device)


def test_a_gru_of_any_size_is_torchs(bundle):
    torch.manual_seed(0)
    options = GruOptions(shortest=2, longest=3, buckets=1001, width=10, units=7, hidden=9)
    tensors = {
        name: values * (1 if name == "table" else 5)
        for name, values in stored(weights_of(GruNetwork(options, Reader(options)))).items()
    }
    assert_gru_parity(options, tensors, bundle.lexicon, "cpu")


@pytest.mark.parametrize("options", [{"max_depth": 3}, {"num_leaves": 40}, {"min_data_in_leaf": 5000}, FOREST])
def test_trees_are_lightgbms(options):
    inputs = np.random.default_rng(0).normal(size=(2000, 6)).round(1).astype(np.float32)
    labels = (inputs[:, 0] > 0).astype(int) + (inputs[:, 1] * inputs[:, 2] > 0)
    booster = lightgbm.train(
        {"objective": "multiclass", "num_class": 3, "verbosity": -1, "num_threads": 1} | options,
        lightgbm.Dataset(inputs, labels),
        10,
    )
    expected = booster.predict(inputs, raw_score=True) / (10 if options is FOREST else 1)
    np.testing.assert_allclose(raw_scores(parse_forest(booster.model_to_string()), inputs), expected, atol=1e-5)

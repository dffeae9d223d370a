"""Each fast path against the library that defines it."""

import re

import fasttext
import lightgbm
import numpy as np
import pytest
import torch
from numba import njit

from benchmarks.verdicts import probe_lines
from postwarden.models.features.hand import hand_features
from postwarden.models.gru.cpu import CpuGru
from postwarden.models.gru.inputs import Reader
from postwarden.models.gru.network import GruNetwork
from postwarden.models.gru.tables import stored, weights_of
from postwarden.models.gru.torch_gru import TorchGru
from postwarden.models.language.detector import model_file
from postwarden.models.language.fasttext import FastText
from postwarden.models.matmul import WHOLE, apply, apply_into, dense, paired_dense
from postwarden.models.options import GruOptions
from postwarden.models.tasks import probabilities
from postwarden.models.text.tokens import tokenise
from postwarden.models.trees import parse_forest, raw_scores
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
    expected = TorchGru(options, tensors, device).logits(tokens, features)()
    tolerance = 0.02 if device == "cpu" else 0.1  # A GPU works in half precision.
    np.testing.assert_allclose(CpuGru(options, tensors).logits(tokens, features), expected, atol=tolerance)


@pytest.mark.parametrize("device", DEVICES)
def test_the_packaged_gru_is_torchs(bundle, device):
    (gru,) = (member for member in bundle.members if member.kind == "gru")
    assert_gru_parity(GruOptions(**gru.options), gru.tensors, bundle.lexicon, device)


@pytest.mark.parametrize("device", DEVICES)
def test_the_gpus_way_of_working_changes_little(bundle, device):
    gru, tokens = bundle.members[0], tokenise(SAMPLE_TEXTS[:40], bundle.lexicon)
    served = TorchGru(GruOptions(**gru.options), gru.tensors, device)
    scores = []
    for served.as_on_a_gpu in (False, True):
        scores.append(probabilities(served.logits(tokens, None)()))
    assert 0 < np.abs(scores[0] - scores[1]).max() < 0.005


@pytest.mark.parametrize("largest", [0.01, 1, 300])
def test_a_layer_in_16_bits_is_close_and_never_overflows(largest):
    weight, bias = np.full((3, 255), largest, np.float32) * [[1], [-1], [0.5]], np.float32([largest, 0, -1])
    layer, worth = paired_dense(weight, bias)
    inputs, outputs = np.full((1, 256), WHOLE, np.int16), np.empty((1, len(layer.bias)), np.int32)
    njit(lambda one, two, three: apply_into(one, two, three))(layer, inputs.view(np.int32), outputs)
    np.testing.assert_allclose(outputs[0, :3] * worth, weight.sum(axis=1) + bias, rtol=0.005)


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


@pytest.mark.parametrize("rows", [0, 1, 191, 192, 193])
def test_trees_agree_with_lightgbm_beside_every_threshold_and_at_any_number_of_rows(rows):
    inputs = np.random.default_rng(0).normal(size=(2000, 1))
    booster = lightgbm.train({"verbosity": -1, "num_threads": 1}, lightgbm.Dataset(inputs, np.sin(9 * inputs[:, 0])), 5)
    nearest = np.array(
        re.findall(r"\S+", " ".join(re.findall("threshold=(.*)", booster.model_to_string()))), np.float32
    )
    beside = np.resize([nearest, np.nextafter(nearest, np.float32(9)), np.nextafter(nearest, np.float32(-9))], (450, 1))
    found = raw_scores(parse_forest(booster.model_to_string()), np.roll(beside, rows)[:rows])[:, 0]
    np.testing.assert_allclose(found, booster.predict(np.roll(beside, rows))[:rows], atol=1e-6)


def test_the_language_detector_is_fasttexts():
    lines = [*probe_lines("foreign"), *probe_lines("native"), "", "  a  ", "é", "<b>", "😀" * 300, "de " * 200]
    labels, probabilities = FastText(model_file()).predict("".join(line + "\n" for line in lines))
    expected = list(map(fasttext.load_model(str(model_file())).predict, lines))
    assert [f"__label__{label}" for label in labels] == [label for (label,), _ in expected]
    assert len(set(labels)) > 20
    np.testing.assert_allclose(probabilities, [probability for _, (probability,) in expected], atol=3e-4)

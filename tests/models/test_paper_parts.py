from typing import get_args

import numpy as np
import pytest
import torch

from postwarden.models.features import groutar, risch_krestel
from postwarden.models.features.hand import hand_features
from postwarden.models.gru.inputs import Reader
from postwarden.models.gru.network import GruNetwork
from postwarden.models.gru.pooling import Pooler
from postwarden.models.options import GruOptions, Pooling
from postwarden.models.tasks import OFFENSE
from postwarden.models.text.passage_text import typed_tokens
from postwarden.models.text.tokens import tokenise
from postwarden.models.vote import vote


def test_typed_tokens_keep_capitals_and_runs_of_signs(bundle):
    tokens = tokenise(["What?! You M0RON...... #GetOut :-D &amp; ! !"], bundle.lexicon)
    assert typed_tokens(tokens) == [["What", "?!", "You", "MORON", "......", "#", "Get", "Out", ":-d", "&", "!", "!"]]


def test_risch_and_krestels_features(bundle):
    tokens = tokenise(["NOT bad :) :-) f**k 😭 !!!!"], bundle.lexicon)
    (row,) = risch_krestel.risch_krestel_features(tokens, hand_features(tokens))
    found = dict(zip(risch_krestel.FEATURES, row**2, strict=True))
    assert len(found) == 35
    expected = {r":'?-?\)": 2, "[😢😭💔]": 1, r":-?\(": 0, "words": 3, "exclamations": 4, "negations": 1}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_groutars_features(bundle):
    insults = np.sort(tokenise(["idiot"], bundle.lexicon).words.hashes)
    tokens = tokenise(["You STUPID idiot.... why?? such an idiot?! no!"], bundle.lexicon)
    (row,) = groutar.groutar_features(tokens, insults)
    found = dict(zip((*groutar.FEATURES, "idiot"), row, strict=True))
    expected = {"idiot": 2, "PRP": 1, "WRB": 1, "ellipses": 1, "ellipsis_length": 4, "??": 1, "?!": 1, "!": 1, "?": 0}
    expected |= {"patterns": 4, "longest_pattern": 4, "shouted_words": 1, "all_shouted": 0, "negative_words": 4}
    assert {name: found[name] for name in expected} == expected
    assert found["compound"] < -0.5


def test_k_max_pooling_takes_the_two_largest():
    states = torch.tensor([[0.1, 0.4], [0.9, 0.7], [0.5, 0.8]])[..., None]
    options = GruOptions(width=1, units=1, bidirectional=False, pooling=("max", "second_max", "last"))
    np.testing.assert_allclose(Pooler(options)(states, torch.tensor([3, 1])), [[0.9, 0.5, 0.5], [0.4, 0.4, 0.4]])


@pytest.mark.parametrize("pooling", get_args(Pooling))
@pytest.mark.parametrize(("cell", "bidirectional"), [("gru", True), ("lstm", False)])
def test_padding_changes_nothing(bundle, pooling, cell, bidirectional):
    options = GruOptions(
        buckets=99, width=8, units=5, layers=2, cell=cell, bidirectional=bidirectional, pooling=[pooling]
    )
    network = GruNetwork(options, reader := Reader(options)).eval()
    pad = reader.padder(
        tokenise(["one", "a short post", "and a good deal longer one"], bundle.lexicon), torch.device("cpu")
    )
    alone = torch.cat([network(pad(np.array([row])))[0] for row in range(3)])
    torch.testing.assert_close(network(pad(np.arange(3)))[0], alone)


@pytest.mark.parametrize("cut", [0.1, 0.3, 0.5])
def test_a_vote_sides_with_the_majority_at_any_cut(cut):
    voters = list(np.random.default_rng(0).normal(0, 2, (3, 500, 5)).astype(np.float32))

    def answers(logits):
        scores = OFFENSE.probabilities(logits)
        return np.stack([scores[:, 0] > cut, scores[:, 1] / scores[:, 1:].sum(axis=1) > cut])

    np.testing.assert_array_equal(answers(vote(OFFENSE, voters)), sum(map(answers, voters)) >= 2)

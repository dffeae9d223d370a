"""What goes to a GPU at once, and what `auto` does when the GPU fails. torch's CPU stands in for the GPU."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import BertConfig, BertModel

from postwarden.models.arrays import as_tensor, grouped
from postwarden.models.classifier import Classifier
from postwarden.models.gru import torch_gru
from postwarden.models.gru.context import ContextEncoder
from postwarden.models.gru.inputs import Reader
from postwarden.models.gru.network import GruNetwork
from postwarden.models.gru.tables import stored, weights_of
from postwarden.models.gru.torch_gru import TorchGru
from postwarden.models.members import Members
from postwarden.models.options import GruOptions
from postwarden.models.text.tokens import tokenise
from postwarden.worker.isolation import GuardedModel
from postwarden.worker.posts import Post
from tests.helpers import SAMPLE_TEXTS

TEXTS = SAMPLE_TEXTS[:8]
FAILURES = [
    ("start", torch.OutOfMemoryError),
    ("start", torch.cuda.DeferredCudaCallError),
    ("start", AssertionError),
    ("launch", torch.OutOfMemoryError),
    ("collect", torch.AcceleratorError),
    ("output", None),
]


class FakeGpu:
    """Makes `auto` find a GPU, which fails at one stage after some good batches."""

    def __init__(self, monkeypatch, stage, error, good_batches):
        self.batches, self.weights, self.alive_when_emptied = 0, [], []
        gpu = self

        def fail_at(this_stage):
            if this_stage == stage and (stage == "start" or gpu.batches > good_batches):
                raise error("secret")

        class OnFakeGpu(TorchGru):
            def __init__(self, options, tensors, device, context):
                super().__init__(options, tensors, "cpu", context)
                self.is_gpu = device == "cuda"
                if self.is_gpu:
                    gpu.weights.append(weakref.ref(self._networks[0].output.weight))
                    fail_at("start")

            def _start(self, *arguments):
                collect = super()._start(*arguments)
                if not self.is_gpu:
                    return collect
                gpu.batches += 1
                fail_at("launch")
                spoilt = stage == "output" and gpu.batches > good_batches
                return lambda: fail_at("collect") or collect() * (np.nan if spoilt else 1)

        def empty_cache():
            self.alive_when_emptied.append(any(weight() is not None for weight in self.weights))
            raise torch.AcceleratorError  # As it does once the context is spoilt.

        monkeypatch.setattr(torch_gru, "TorchGru", OnFakeGpu)
        monkeypatch.setattr(torch.cuda, "empty_cache", empty_cache)
        monkeypatch.setattr("postwarden.models.device._has_driver", lambda: True)
        monkeypatch.setattr("postwarden.models.device._gpu_count", lambda: 1)
        monkeypatch.setattr("postwarden.models.gru.race._TOKENS_WORTH_A_GPU", 1)

    def assert_given_up_once(self, caplog):
        assert self.alive_when_emptied == [False]
        assert ["GPU can't be used" in record.message for record in caplog.records] == [True]
        assert "secret" not in caplog.text


@pytest.mark.parametrize(("stage", "error"), FAILURES)
@pytest.mark.parametrize("good_batches", [0, 4], ids=["in a trial", "after the trials"])
def test_auto_redoes_a_batch_on_the_cpu_and_loses_no_post(classifier, monkeypatch, caplog, stage, error, good_batches):
    gpu = FakeGpu(monkeypatch, stage, error, good_batches)
    # Only the CPU's turns take time, so the GPU wins the trials.
    calls = iter(range(10**6))
    monkeypatch.setattr(
        "postwarden.models.gru.race.Quicker.__init__.__defaults__", (lambda: next(calls) - gpu.batches,)
    )
    model, posts = GuardedModel(Classifier(), most_failures=1), [Post(None, text, None) for text in TEXTS]
    expected = classifier.classify(TEXTS).as_dicts()
    for _ in range(12):
        labelled, sheet = model.label(posts)
        assert labelled == posts
        assert [form.action for form in sheet.forms] == [verdict["action"] for verdict in expected]
    assert sheet.as_dicts() == expected
    assert gpu.batches == (0 if stage == "start" else good_batches + 1)
    gpu.assert_given_up_once(caplog)


@pytest.mark.parametrize(("stage", "error"), FAILURES)
def test_a_gru_without_a_cpu_kernel_goes_on_through_torch(bundle, monkeypatch, caplog, stage, error):
    stored_members, tokens = [replace(bundle.members[0], gives_features=True)], tokenise(TEXTS, bundle.lexicon)
    expected = Members(stored_members).read(tokens).features
    gpu = FakeGpu(monkeypatch, stage, error, good_batches=1)
    members = Members(stored_members, "auto")
    gc.freeze()  # As a worker does once it has started.
    try:
        for _ in range(3):
            np.testing.assert_array_equal(members.read(tokens).features, expected)
    finally:
        gc.unfreeze()
    gpu.assert_given_up_once(caplog)


def test_a_gpu_that_was_asked_for_by_name_is_not_given_up(bundle, monkeypatch):
    FakeGpu(monkeypatch, "launch", torch.OutOfMemoryError, good_batches=0)
    with pytest.raises(torch.OutOfMemoryError):
        Members(bundle.members, "cuda").read(tokenise(TEXTS, bundle.lexicon))


def long_posts(bundle):
    return tokenise([" ".join(f"w{post}x{word}" for word in range(1000)) for post in range(12)], bundle.lexicon)


def test_only_a_bounded_group_of_tokens_and_its_own_words_go_to_the_gpu(bundle, monkeypatch):
    monkeypatch.setattr(torch_gru, "_TOKENS_ON_A_GPU", 1000)
    options = GruOptions(buckets=99, width=4, units=2)
    served = TorchGru(options, stored(weights_of(GruNetwork(options, Reader(options)))), "cpu")
    served.as_on_a_gpu, batches = True, []
    served._networks[0].register_forward_pre_hook(lambda _, inputs: batches.append(inputs[0]))
    served.logits(tokens := long_posts(bundle), None)()
    assert sum(int(batch.lengths.sum()) for batch in batches) == tokens.lengths.sum()
    assert max(max(batch.ids.numel(), len(batch.table_rows.starts)) for batch in batches) <= 1000


def test_the_context_encoder_reads_a_bounded_number_of_pieces_at_once(bundle, monkeypatch):
    config = BertConfig(vocab_size=3, hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4)
    about = {"layers": [1], "first_piece": 0, "last_piece": 1, "unknown_piece": 2, "config": config.to_dict()}
    about["tokeniser"] = Tokenizer(WordLevel({"?": 2}, "?")).to_str()
    encoder = ContextEncoder({"about": as_tensor(about), **grouped("weights", weights_of(BertModel(config)))}, "cpu")
    pad = Reader(GruOptions(width=4, units=2), context=encoder).padder(long_posts(bundle), torch.device("cpu"))
    together, sizes = pad(np.arange(20)).contexts, []
    monkeypatch.setattr("postwarden.models.gru.context._PIECES_A_CALL", 500)
    encoder._encoder.register_forward_pre_hook(lambda _, inputs: sizes.append(inputs[0].numel()))
    torch.testing.assert_close(pad(np.arange(20)).contexts, together, atol=0.01, rtol=0)
    assert max(sizes) <= 500 < sum(sizes)

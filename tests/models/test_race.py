import numpy as np

from postwarden.models.arrays import awaited
from postwarden.models.classifier import Classifier
from postwarden.models.gru.race import Quicker
from postwarden.models.text.tokens import tokenise
from tests.helpers import SAMPLE_TEXTS


def test_each_size_of_batch_goes_to_the_device_that_was_quicker_for_it(bundle):
    now, calls = [0.0], []

    def device(name, to_start, a_token):
        def run(tokens, _):
            now[0] += (name not in calls) * 1e6 + to_start + a_token * tokens.lengths.sum()  # A first call is slow.
            calls.append(name)
            return lambda: np.array([name])

        return run

    quicker = Quicker(device("cpu", 0, 1), lambda: device("gpu", 500, 0.01), clock=lambda: now[0])
    small, large = (tokenise(["a short post"] * count, bundle.lexicon) for count in (1, 1000))
    assert {awaited(quicker.logits(large, None))[0] for _ in range(333)} == {"cpu"}  # Under a million tokens.
    answers = [awaited(quicker.logits(tokens, None))[0] for _ in range(8) for tokens in (large, small)]
    assert answers[-4:] == ["gpu", "cpu", "gpu", "cpu"]
    assert len(calls) == 333 + 16  # A trial is a real batch, and none is run twice.


def test_auto_stays_on_the_cpu_where_a_driver_has_no_gpu(classifier, monkeypatch):
    monkeypatch.setattr("postwarden.models.device._has_driver", lambda: True)
    monkeypatch.setattr("postwarden.models.device._gpu_count", lambda: 0)
    monkeypatch.setattr("postwarden.models.gru.race._TOKENS_WORTH_A_GPU", 1)
    assert Classifier().classify(SAMPLE_TEXTS).as_dicts() == classifier.classify(SAMPLE_TEXTS).as_dicts()

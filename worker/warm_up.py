"""Call each kernel that labelling, learning and publishing use, with every type of argument that they give it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from postwarden.models.classifier import Classifier
from postwarden.models.hashtags.learner import Learner
from postwarden.worker.hashtags.bundled import load_space
from postwarden.worker.kafka.partitions import partitions_of
from postwarden.worker.settings import Settings

_TEXTS = (
    "",
    "Have a nice day! #monday #qzxv",
    "you are a total m0r0n",
    "आप कैसे हैं?",
    "Gracias por la ayuda, my friend",
    "Привет\u200b всем",
    "so it goes, you idiot. " * 60,
)
# numba compiles for an array's layout too, and that can differ with no rows, one row and many.
_BATCHES = [[], *([text] for text in _TEXTS), list(_TEXTS)]
_POLICY = '[terms]\nallowed = ["nice day"]\ndenied = ["so it goes"]'


def call_every_kernel() -> None:
    with TemporaryDirectory() as folder:
        (policy := Path(folder, "policy.toml")).write_text(_POLICY)
        classifier = Classifier(device="cpu", policy=policy, explain=True)
    lexicon, space = load_space(Settings())
    learner = Learner(lexicon, space)
    for batch in _BATCHES:
        for fresh_vectors in (None, lambda tags: np.ones((len(tags), space.options.width), np.float32)):
            classifier.fresh_vectors = fresh_vectors
            classifier.classify(batch)
        learner.learn(learner.read(batch))
        partitions_of([text.encode() for text in batch], 6)

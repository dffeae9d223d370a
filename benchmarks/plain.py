"""The peer: the same ensemble as anyone would first write it, in scikit-learn, vaderSentiment, torch and LightGBM.

It learns OLID alone, in three classes, where postwarden answers three tasks.
"""

import re
from collections import Counter
from collections.abc import Iterator

import lightgbm
import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from torch import nn
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from postwarden.training.labelled import Labelled
from postwarden.training.sources import Source

_WORD = re.compile(r"[\w\u0900-\u097f]+|\S")
_GRU_BATCH = 32  # The fastest of 32, 64 and 256.


class PlainEnsemble(nn.Module):
    def __init__(self, olid: Source, epochs: int = 3) -> None:
        """With no epochs its GRU is untrained, which costs the same to run."""
        super().__init__()
        torch.set_num_threads(1)
        torch.manual_seed(0)
        texts, labels = olid.train.texts, _classes(olid.train)
        self._ngram_models = [
            make_pipeline(vectoriser, LogisticRegression(C=4, max_iter=200, tol=0.001)).fit(texts, labels)
            for vectoriser in (
                TfidfVectorizer(analyzer="char", ngram_range=(2, 6), min_df=2),
                TfidfVectorizer(ngram_range=(1, 2)),
            )
        ]
        self._sentiment = SentimentIntensityAnalyzer()
        words = Counter(word for text in texts for word in _WORD.findall(text.lower()))
        self._word_ids = {word: number for number, word in enumerate((w for w in words if words[w] > 1), start=1)}
        self._vectors = nn.Embedding(len(self._word_ids) + 1, 300)
        nn.init.normal_(self._vectors.weight, std=0.1)
        self._gru = nn.GRU(300, 64, batch_first=True, bidirectional=True)
        self._head = nn.Linear(256, 3)
        optimiser = torch.optim.Adam(self.parameters(), fused=True)
        for _ in range(epochs):
            for batch, logits in self._gru_logits(texts):
                optimiser.zero_grad()
                nn.functional.cross_entropy(logits, torch.from_numpy(labels)[batch]).backward()
                optimiser.step()
        trees = {"objective": "multiclass", "num_class": 3, "max_depth": 3, "learning_rate": 0.05}
        rows = lightgbm.Dataset(self._members(olid.dev.texts), _classes(olid.dev))
        self._stacker = lightgbm.train(trees | {"num_threads": 1, "verbosity": -1}, rows, 75)

    def classify(self, texts: list[str]) -> np.ndarray:
        """The chance that each is offensive."""
        return 1 - np.asarray(self._stacker.predict(self._members(texts), num_threads=1))[:, 0]

    @torch.inference_mode()
    def _members(self, texts: list[str]) -> np.ndarray:
        gru_scores = torch.empty(len(texts), 3)
        for batch, logits in self._gru_logits(texts):
            gru_scores[batch] = logits.softmax(dim=1)
        ngram_scores = [model.predict_proba(texts) for model in self._ngram_models]
        return np.hstack([*ngram_scores, [self._features(text) for text in texts], gru_scores.numpy()])

    def _features(self, text: str) -> list[float]:
        counts = [len(text), sum(map(str.isupper, text)), text.count("!"), text.count("?")]
        return [*counts, *self._sentiment.polarity_scores(text).values()]

    def _gru_logits(self, texts: list[str]) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """In batches by length, so that the peer wastes little on padding."""
        ids = [
            torch.tensor([self._word_ids.get(word, 0) for word in _WORD.findall(text.lower())] or [0]) for text in texts
        ]
        batches = torch.tensor([len(row) for row in ids]).argsort().split(_GRU_BATCH)
        for batch in (batches[number] for number in torch.randperm(len(batches))):
            padded = nn.utils.rnn.pad_sequence([ids[row] for row in batch], batch_first=True)
            states, _ = self._gru(self._vectors(padded))
            yield batch, self._head(torch.cat([states.mean(dim=1), states.amax(dim=1)], dim=1))


def _classes(olid: Labelled) -> np.ndarray:
    """Not offensive, aimed at a person, and otherwise offensive."""
    return np.select([olid.labels["offense"] == 0, olid.labels["target"] == 0], [0, 1], 2)

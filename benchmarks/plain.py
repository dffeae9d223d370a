"""The peer: the same ensemble as anyone would first write it, in scikit-learn, vaderSentiment, torch and LightGBM.

It is here to be timed. It answers one task where postwarden answers three, and its GRU is left untrained, which
costs the same as a trained one.
"""

import re
from collections import Counter

import lightgbm
import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from torch import nn
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

_WORD = re.compile(r"[\w\u0900-\u097f]+|\S")
_GRU_BATCH = 32  # The fastest of 32, 64 and 256.


class PlainEnsemble:
    def __init__(self, texts: list[str], labels: np.ndarray) -> None:
        torch.set_num_threads(1)
        self._ngram_models = [
            make_pipeline(vectoriser, LogisticRegression(max_iter=30, tol=0.01)).fit(texts, labels)
            for vectoriser in (
                TfidfVectorizer(analyzer="char", ngram_range=(2, 6), min_df=2),
                TfidfVectorizer(ngram_range=(1, 2)),
            )
        ]
        self._sentiment = SentimentIntensityAnalyzer()
        words = Counter(word for text in texts for word in _WORD.findall(text.lower()))
        self._word_ids = {word: number for number, word in enumerate(words, start=1)}
        self._vectors = nn.Embedding(len(words) + 1, 300)
        self._gru = nn.GRU(300, 64, batch_first=True, bidirectional=True)
        self._head = nn.Linear(256, 3)
        trees = {"objective": "multiclass", "num_class": 3, "max_depth": 3, "num_threads": 1, "verbosity": -1}
        self._stacker = lightgbm.train(trees, lightgbm.Dataset(self._members(texts[:3000]), labels[:3000]), 75)

    def classify(self, texts: list[str]) -> np.ndarray:
        return np.asarray(self._stacker.predict(self._members(texts), num_threads=1))

    def _members(self, texts: list[str]) -> np.ndarray:
        ngram_scores = [model.predict_proba(texts) for model in self._ngram_models]
        return np.hstack([*ngram_scores, [self._features(text) for text in texts], self._gru_scores(texts)])

    def _features(self, text: str) -> list[float]:
        counts = [len(text), sum(map(str.isupper, text)), text.count("!"), text.count("?")]
        return [*counts, *self._sentiment.polarity_scores(text).values()]

    @torch.inference_mode()
    def _gru_scores(self, texts: list[str]) -> np.ndarray:
        """In batches by length, so that the peer wastes little on padding."""
        ids = [
            torch.tensor([self._word_ids.get(word, 0) for word in _WORD.findall(text.lower())] or [0]) for text in texts
        ]
        scores = torch.empty(len(texts), 3)
        for batch in torch.tensor([len(row) for row in ids]).argsort().split(_GRU_BATCH):
            states, _ = self._gru(
                self._vectors(nn.utils.rnn.pad_sequence([ids[row] for row in batch], batch_first=True))
            )
            scores[batch] = self._head(torch.cat([states.mean(dim=1), states.amax(dim=1)], dim=1)).softmax(dim=1)
        return scores.numpy()

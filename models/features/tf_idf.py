"""N-grams weighted by tf-idf, as scikit-learn counts them."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer

from postwarden.models.arrays import Floats, Tensors, from_tensor
from postwarden.models.options import TfIdfOptions
from postwarden.models.text.passage_text import spaced_texts
from postwarden.models.text.tokens import Tokens


def vectoriser(kind: str, options: TfIdfOptions, **more: Any) -> TfidfVectorizer:
    # Its own pattern for a word would cut Devanagari at every vowel sign.
    of_words = {"token_pattern": r"\S+", "stop_words": "english" if options.stop_words else None}
    return TfidfVectorizer(
        ngram_range=(options.shortest, options.longest),
        lowercase=False,
        sublinear_tf=True,
        dtype=np.float32,
        **({"analyzer": "char"} if kind == "char_ngrams" else of_words),
        **more,
    )


class TfIdf:
    def __init__(self, kind: str, options: TfIdfOptions, tensors: Tensors) -> None:
        self._vectoriser = vectoriser(kind, options, vocabulary=from_tensor(tensors["vocabulary"]))
        self._vectoriser.idf_, self._tensors = tensors["idf"], tensors

    def sparse(self, tokens: Tokens) -> csr_matrix:
        return self._vectoriser.transform([*spaced_texts(tokens), ""])[:-1]  # It refuses an empty list.

    def features(self, tokens: Tokens, features: Floats) -> Floats:
        return np.asarray(self.sparse(tokens).toarray())

    def logits(self, tokens: Tokens, features: Floats) -> Floats:
        return np.asarray(self.sparse(tokens) @ self._tensors["weight"].T + self._tensors["bias"])

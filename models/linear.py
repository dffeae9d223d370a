"""The three linear members."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from postwarden.models.arrays import Floats, Tensors
from postwarden.models.features.bags import Bags, sum_bags
from postwarden.models.features.ngrams import char_ngrams, word_ngrams
from postwarden.models.matmul import Dense, aligned, apply, dense
from postwarden.models.options import FeatureSet, NgramOptions
from postwarden.models.tasks import OUTPUTS
from postwarden.models.text.memo import WordMemo
from postwarden.models.text.tokens import Tokens
from postwarden.models.text.words import Words


class _NgramModel:
    def __init__(self, options: NgramOptions, tensors: Tensors) -> None:
        self._shape = (options.shortest, options.longest, options.buckets)
        self._bias = tensors["bias"]
        # Sixteen columns fill a vector register; fourteen are added one at a time.
        padding = (0, -OUTPUTS % 16)
        self._table = aligned(np.pad(tensors["table"], ((0, 0), padding)))
        self._scales = np.pad(tensors["scales"], padding)


class CharNgramModel(_NgramModel):
    """Scores each distinct word by its n-grams, then each passage by its words."""

    def __init__(self, options: NgramOptions, tensors: Tensors) -> None:
        super().__init__(options, tensors)
        self._word_sums = WordMemo(self._sums_of, len(self._scales), np.float32)

    def logits(self, tokens: Tokens, features: Floats) -> Floats:
        words, rows = self._word_sums.look_up(tokens.words)
        sums = sum_bags(words, self._scales, Bags(rows.take(tokens.ids), tokens.starts, tokens.lengths))
        logits: Floats = sums[:, :OUTPUTS] + self._bias
        return logits

    def _sums_of(self, words: Words) -> Floats:
        return sum_bags(self._table, np.ones_like(self._scales), char_ngrams(words, *self._shape))


class WordNgramModel(_NgramModel):
    def logits(self, tokens: Tokens, features: Floats | None = None) -> Floats:
        logits: Floats = (
            sum_bags(self._table, self._scales, word_ngrams(tokens, *self._shape))[:, :OUTPUTS] + self._bias
        )
        return logits


class HandFeatureModel:
    def __init__(self, tensors: Tensors, feature_set: FeatureSet = "default") -> None:
        self.features: Callable[[Tokens, Floats], Floats] = lambda _, features: features
        if feature_set == "risch-krestel":
            from postwarden.models.features.risch_krestel import risch_krestel_features

            self.features = risch_krestel_features
        elif feature_set == "groutar":
            from postwarden.models.features.groutar import groutar_features

            self.features = lambda tokens, _: groutar_features(tokens, tensors["insults"])
        self._tensors = tensors

    @cached_property
    def _layer(self) -> Dense:
        return dense(self._tensors["weight"], self._tensors["bias"])

    def logits(self, tokens: Tokens, features: Floats) -> Floats:
        return apply(self._layer, self.features(tokens, features))[:, :OUTPUTS]

"""The GRU on a CPU, without torch. A parity test holds it to `network`."""

import numpy as np

from postwarden.models.arrays import Floats, Tensors
from postwarden.models.errors import SettingError
from postwarden.models.features.bags import Bags, sum_bags
from postwarden.models.features.ngrams import char_ngrams
from postwarden.models.gru.recurrence import Layers, Shorts, as_shorts, gru_logits
from postwarden.models.matmul import aligned, apply, dense, paired_dense
from postwarden.models.options import GruOptions
from postwarden.models.text.memo import WordMemo
from postwarden.models.text.tokens import Tokens
from postwarden.models.text.words import Words


class CpuGru:
    def __init__(self, options: GruOptions, tensors: Tensors) -> None:
        # Checked here, as turning them into integers would hide it.
        if not all(np.isfinite(values).all() for values in tensors.values() if values.dtype.kind == "f"):
            raise SettingError("the bundle's GRU has weights that are not numbers: train it again")
        sides = ("forwards", "backwards")
        self._options = options
        self._table, self._scales = aligned(tensors["table"]), tensors["scales"]
        self._from_word = dense(
            *(np.concatenate([tensors[f"{side}.{part}_ih_l0"] for side in sides]) for part in ("weight", "bias"))
        )
        # The input half of the gates depends on the word alone.
        self._word_gates = WordMemo(self._gates_of, 6 * options.units, np.int16)
        forwards, backwards = (
            paired_dense(tensors[f"{side}.weight_hh_l0"], tensors[f"{side}.bias_hh_l0"]) for side in sides
        )
        self._layers = Layers(
            (forwards, backwards),
            aligned(tensors["attention.weight"].reshape(2, options.units)),
            paired_dense(tensors["hidden.weight"], tensors["hidden.bias"]),
            dense(tensors["output.weight"], tensors["output.bias"]),
        )

    def logits(self, tokens: Tokens, features: Floats) -> Floats:
        gates, rows = self._word_gates.look_up(tokens.words)
        passages = Bags(rows.take(tokens.ids), tokens.starts, tokens.lengths)
        return gru_logits(passages, (-tokens.lengths).argsort(), gates, self._layers)

    def _gates_of(self, words: Words) -> Shorts:
        subwords = char_ngrams(words, self._options.shortest, self._options.longest, self._options.buckets)
        return as_shorts(apply(self._from_word, sum_bags(self._table, self._scales, subwords)), 6 * self._options.units)

"""A linear correction to a bundle's logits: what it reads, and how it becomes part of the bundle's own weights.

It reads the GRU's last layer, which knows what kind of post it has before it, and the character n-grams, which can
learn a community's own words. Both already end in a linear step, so serving it costs nothing.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from postwarden.models.arrays import Ints
from postwarden.models.bundle import Bundle
from postwarden.models.device import CPU
from postwarden.models.errors import SettingError
from postwarden.models.features.bags import Bags
from postwarden.models.features.ngrams import char_ngrams
from postwarden.models.gru.tables import stored
from postwarden.models.gru.torch_gru import TorchGru
from postwarden.models.members import HASHTAGS, StoredMember
from postwarden.models.options import GruOptions, NgramOptions
from postwarden.models.stacker import Blend
from postwarden.models.tasks import OUTPUTS, TASKS
from postwarden.models.text.tokens import Tokens
from postwarden.training.metrics import Flags, Matrix

_GRU, _NGRAMS = "gru", "char_ngrams"
_LEAST_SAY, _NGRAMS_SAY = 0.05, 0.15  # The GRU's and the n-grams' weights in the blend, which divide a correction.
_FEWEST_PASSAGES = 2  # For a word's n-grams to be learnt. One post's words would only be learnt by heart.
_BIAS = 3.0  # The constant input. Above one, so that the penalty holds the bias less than the weights.


@dataclass(frozen=True)
class Correction:
    columns: list[int]  # Of the logits. Each array has a column for each.
    layer: Matrix  # The bias is the last row.
    ngrams: Matrix  # A row for each of the inputs' buckets.


@dataclass(frozen=True)
class Inputs:
    layer: Matrix  # For each passage.
    words: Any  # Sparse, as is the next: each passage's words.
    ngrams: Any  # Each word's n-grams, among the buckets.
    buckets: Ints

    def shift(self, correction: Correction) -> Matrix:
        """What it adds to each passage's logits."""
        shift = np.zeros((len(self.layer), OUTPUTS))
        shift[:, correction.columns] = self.layer @ correction.layer + self.words @ (self.ngrams @ correction.ngrams)
        return shift


def check_adaptable(bundle: Bundle, label: str) -> None:
    tensors = {member.kind: member.tensors for member in bundle.members if not member.gives_features}
    if not (
        "output.weight" in tensors.get(_GRU, ())
        and "table" in tensors.get(_NGRAMS, ())
        and len(bundle.stacker.boosters) == len(TASKS)
        and _gain(bundle, _GRU).min() >= _LEAST_SAY
    ):
        raise SettingError(
            f"bundle {label} can't be adapted, as that takes a GRU, hashed character n-grams and all three tasks: "
            "use the packaged bundle, or train this one's recipe again with your file among its sources"
        )


def read_inputs(bundle: Bundle, tokens: Tokens, is_own: Flags) -> Inputs:
    """`is_own` marks the community's passages, whose words are the only ones to learn."""
    gru, shape = _member(bundle, _GRU), NgramOptions(**_member(bundle, _NGRAMS).options)
    layer = TorchGru(GruOptions(**gru.options), gru.tensors, CPU).features(tokens, np.empty(0, np.float32))[:, OUTPUTS:]
    words = _matrix(Bags(tokens.ids, tokens.starts, tokens.lengths), len(tokens.words.hashes))
    ngrams = _matrix(char_ngrams(tokens.words, shape.shortest, shape.longest, shape.buckets), shape.buckets)
    buckets = np.unique(ngrams[(words[is_own] > 0).sum(axis=0) >= _FEWEST_PASSAGES].indices)
    return Inputs(np.column_stack([layer, np.full(len(layer), _BIAS)]), words, ngrams[:, buckets], buckets)


def corrected(bundle: Bundle, correction: Correction, buckets: Ints) -> Bundle:
    columns, blend, temperatures = correction.columns, bundle.stacker.blend, bundle.stacker.calibration.weights[0]
    gru, ngrams = _member(bundle, _GRU), _member(bundle, _NGRAMS)

    weight, bias = gru.tensors["output.weight"].copy(), gru.tensors["output.bias"].copy()
    layer = correction.layer / _gain(bundle, _GRU)[columns]
    weight[columns] += layer[:-1].T
    bias[columns] += layer[-1] * _BIAS

    # The n-grams may have had no weight in the blend. They get just a little, as the trees still read their old sums.
    weights, blend_bias, place = blend.weights.copy(), blend.bias.copy(), _place(bundle, _NGRAMS)
    weights[place, columns] = weights[place, columns].clip(min=_NGRAMS_SAY)
    blend_bias -= (weights - blend.weights)[place] * ngrams.tensors["bias"]
    table, scales = ngrams.tensors["table"].copy(), ngrams.tensors["scales"].copy()
    values = table[:, columns] * scales[columns]
    values[buckets] += correction.ngrams / (weights[place] * temperatures)[columns]
    rounded = stored({"table.weight": values})
    table[:, columns], scales[columns] = rounded["table"], rounded["scales"]

    changes = {_GRU: {"output.weight": weight, "output.bias": bias}, _NGRAMS: {"table": table, "scales": scales}}
    members = [replace(each, tensors=each.tensors | changes.get(each.kind, {})) for each in bundle.members]
    return replace(bundle, members=members, stacker=replace(bundle.stacker, blend=Blend(weights, blend_bias)))


def _member(bundle: Bundle, kind: str) -> StoredMember:
    return next(member for member in bundle.members if member.kind == kind)


def _place(bundle: Bundle, kind: str) -> int:
    """In the blend."""
    return [each.kind for each in bundle.members if not each.gives_features and each.kind != HASHTAGS].index(kind)


def _gain(bundle: Bundle, kind: str) -> Matrix:
    """How far each of the bundle's logits moves with this member's."""
    gain: Matrix = bundle.stacker.blend.weights[_place(bundle, kind)] * bundle.stacker.calibration.weights[0]
    return gain


def _matrix(bags: Bags, width: int) -> Any:
    """Multiplying by it does as `sum_bags` does."""
    owners = np.repeat(np.arange(len(bags.sizes)), bags.sizes)
    places = np.arange(len(owners)) + (bags.starts - (bags.sizes.cumsum() - bags.sizes))[owners]
    return sparse.csr_array((bags.sizes[owners] ** -0.5, (owners, bags.rows[places])), (len(bags.sizes), width))

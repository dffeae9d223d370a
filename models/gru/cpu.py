"""The GRU on a CPU, without torch. A parity test holds it to `network`."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints, Tensors
from models.features.bags import sum_bags
from models.features.ngrams import char_ngrams
from models.jit import helper, kernel
from models.matmul import TILE_ROWS, Dense, aligned, apply, apply_into, dense, dot
from models.options import GruOptions
from models.tasks import OUTPUTS
from models.text.tokens import PASSAGE_TOKENS, Tokens

_HALF = np.float32(0.5)
_SATURATED = np.float32(4.97)
_NUMERATOR = tuple(map(np.float32, (135135, 17325, 378, 1)))
_DENOMINATOR = tuple(map(np.float32, (135135, 62370, 3150, 28)))


class Direction(NamedTuple):
    from_word: Dense
    from_state: Dense


class CpuGru:
    def __init__(self, options: GruOptions, tensors: Tensors) -> None:
        def layer(weight: str, bias: str) -> Dense:
            return dense(tensors[weight], tensors[bias])

        self._options = options
        self._table, self._scales = aligned(tensors["table"]), tensors["scales"]
        self._directions = tuple(
            Direction(*(layer(f"{name}.weight_{part}_l0", f"{name}.bias_{part}_l0") for part in ("ih", "hh")))
            for name in ("forwards", "backwards")
        )
        self._attention = tensors["attention.weight"].reshape(2, options.units)
        self._hidden, self._output = layer("hidden.weight", "hidden.bias"), layer("output.weight", "output.bias")

    def logits(self, tokens: Tokens, features: Floats) -> Floats:
        subwords = char_ngrams(tokens.words, self._options.shortest, self._options.longest, self._options.buckets)
        vectors = sum_bags(self._table, self._scales, subwords)
        pooled = _read(tokens, np.argsort(-tokens.lengths).astype(np.int32), vectors, self._directions, self._attention)
        return apply(self._output, np.maximum(apply(self._hidden, pooled), 0))[:, :OUTPUTS]


@kernel
def _read(
    tokens: Tokens, longest_first: Ints, vectors: Floats, directions: tuple[Direction, ...], attention: Floats
) -> Floats:
    """Run passages of like length through the GRU a tile at a time, and pool their states while those are in cache."""
    units = attention.shape[1]
    # The input half of the gates depends on the word alone, so it is worked out once for each distinct word.
    word_gates = (apply(directions[0].from_word, vectors), apply(directions[1].from_word, vectors))
    state_gates = np.empty((TILE_ROWS, len(directions[0].from_state.bias)), np.float32)
    states = np.zeros((2, PASSAGE_TOKENS + 1, TILE_ROWS, units), np.float32)
    weights = np.empty(PASSAGE_TOKENS, np.float32)
    pooled = np.zeros((len(longest_first), 3, 2, units), np.float32)
    for first in range(0, len(longest_first), TILE_ROWS):
        group = longest_first[first : first + TILE_ROWS]
        for side in range(2):
            _recur(tokens, group, side, word_gates[side], directions[side].from_state, state_gates, states[side])
        for row, passage in enumerate(group):
            _pool(states, row, attention, weights[: tokens.lengths[passage]], pooled[passage])
    return pooled.reshape(len(longest_first), 6 * units)


@helper
def _recur(
    tokens: Tokens,
    group: Ints,
    backwards: int,
    word_gates: Floats,
    from_state: Dense,
    state_gates: Floats,
    states: Floats,
) -> None:
    for step in range(tokens.lengths[group[0]]):
        apply_into(from_state, states[step], state_gates)
        for row, passage in enumerate(group):
            if step < tokens.lengths[passage]:
                token = tokens.starts[passage] + (tokens.lengths[passage] - 1 - step if backwards else step)
                _update(word_gates[tokens.ids[token]], state_gates[row], states[step, row], states[step + 1, row])


@helper
def _update(from_word: Floats, from_state: Floats, old: Floats, new: Floats) -> None:
    units = len(old)
    word_keep, word_candidate = from_word[units:], from_word[2 * units :]
    state_keep, state_candidate = from_state[units:], from_state[2 * units :]
    for unit in range(units):
        reset = _sigmoid(from_word[unit] + from_state[unit])
        keep = _sigmoid(word_keep[unit] + state_keep[unit])
        candidate = _tanh(word_candidate[unit] + reset * state_candidate[unit])
        new[unit] = candidate + keep * (old[unit] - candidate)


@helper
def _pool(states: Floats, row: int, attention: Floats, weights: Floats, pooled: Floats) -> None:
    """Fill `pooled` with the mean, the maximum and the attention-weighted mean of one passage's states."""
    length, units = len(weights), attention.shape[1]
    highest = np.float32(-1e30)
    for token in range(length):
        weights[token] = dot(states[0, token + 1, row], attention[0]) + dot(
            states[1, length - token, row], attention[1]
        )
        highest = max(highest, weights[token])
    total = np.float32(0)
    for token in range(length):
        weights[token] = np.exp(weights[token] - highest)
        total += weights[token]
    share = np.float32(1 / length)
    for side in range(2):
        mean, peak, attended = pooled[0, side], pooled[1, side], pooled[2, side]
        peak[:] = -1
        for token in range(length):
            state, weight = states[side, length - token if side else token + 1, row], weights[token] / total
            for unit in range(units):
                mean[unit] += share * state[unit]
                peak[unit] = max(peak[unit], state[unit])
                attended[unit] += weight * state[unit]


@helper
def _sigmoid(value: np.float32) -> np.float32:
    return _HALF + _HALF * _tanh(_HALF * value)


@helper
def _tanh(value: np.float32) -> np.float32:
    """Lambert's continued fraction: within 1e-4 of tanh, and it vectorises where libm's doesn't."""
    value = min(max(value, -_SATURATED), _SATURATED)
    return value * _cubic(value * value, _NUMERATOR) / _cubic(value * value, _DENOMINATOR)


@helper
def _cubic(value: np.float32, terms: tuple[np.float32, ...]) -> np.float32:
    return terms[0] + value * (terms[1] + value * (terms[2] + value * terms[3]))

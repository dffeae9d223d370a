"""The kernels that step the GRU along its passages, pool its states and turn those into logits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Floats, Ints
from postwarden.models.features.bags import Bags, prefetch
from postwarden.models.jit import allocator, helper, kernel
from postwarden.models.matmul import TILE_ROWS, WHOLE, Dense, PairedDense, aligned_empty, apply_into, dot
from postwarden.models.tasks import OUTPUTS

type Shorts = NDArray[np.int16]

# A word's gates are kept in 16 bits, from -32 to 32. They saturate well within that.
_GATE_STEPS, _GATE_STEP, _MOST_STEPS = np.float32(1024), np.float32(1 / 1024), np.float32(32767)
_SHORTS_A_LINE = 32
_HALF = np.float32(0.5)
_SATURATED = np.float32(4.8)
_NUMERATOR = tuple(map(np.float32, (1358.8751, 142.4993, 1)))
_DENOMINATOR = tuple(map(np.float32, (1358.6013, 595.6637, 18.365)))


class Layers(NamedTuple):
    from_state: tuple[PairedDense, PairedDense]  # Forwards, then backwards.
    attention: Floats  # A row for each of those.
    hidden: PairedDense
    output: Dense


class _Step(NamedTuple):
    """Room to work in, with a row for each passage of a tile."""

    latest: Shorts  # The states, times WHOLE.
    pairs: Ints  # The same memory, as the product takes it.
    from_state: Ints
    gates: Floats  # The reset gates, then the update gates.


class _Head(NamedTuple):
    """Likewise."""

    pooled: Shorts
    pairs: Ints
    sums: Ints
    hidden: Floats


@kernel
def as_shorts(gates: Floats, width: int) -> Shorts:
    shorts = np.empty((len(gates), width), np.int16)
    for word in range(len(gates)):
        for gate in range(width):
            shorts[word, gate] = np.rint(min(max(gates[word, gate] * _GATE_STEPS, -_MOST_STEPS), _MOST_STEPS))
    return shorts


@kernel
def gru_logits(passages: Bags, longest_first: NDArray[np.intp], word_gates: Shorts, layers: Layers) -> Floats:
    """Take passages of like length through the whole network a tile at a time, so that all of it stays in cache."""
    units, longest = layers.attention.shape[1], passages.sizes[longest_first[0]] if len(longest_first) else 0
    latest, pooled = _tile_of(units + units % 2, np.int16), _tile_of(6 * units, np.int16)
    from_state, gates = _tile_of(len(layers.from_state[0].layer.bias), np.int32), _tile_of(2 * units, np.float32)
    step, width = _Step(latest, latest.view(np.int32), from_state, gates), len(layers.hidden.layer.bias)
    head = _Head(pooled, pooled.view(np.int32), _tile_of(width, np.int32), _tile_of(width, np.float32))
    states = _tile_of(2 * (longest + 1) * units, np.float32).reshape(2, longest + 1, TILE_ROWS, units)
    weights, pools = np.empty(longest, np.float32), aligned_empty((3, units), np.float32)
    tile, logits = _tile_of(len(layers.output.bias), np.float32), np.empty((len(longest_first), OUTPUTS), np.float32)
    for first in range(0, len(longest_first), TILE_ROWS):
        group = longest_first[first : first + TILE_ROWS]
        for side in range(2):
            latest[:] = 0
            _recur(passages, group, side, word_gates, layers.from_state[side], step, states[side])
        for row, passage in enumerate(group):
            _pool(states, row, layers.attention, weights[: passages.sizes[passage]], pools, pooled[row])
        _decide(layers, head, tile)
        for row, passage in enumerate(group):
            for column in range(OUTPUTS):
                logits[passage, column] = tile[row, column]
    return logits


@allocator
def _tile_of[Number: np.generic](width: int, dtype: type[Number]) -> NDArray[Number]:
    tile = aligned_empty((TILE_ROWS, width), dtype)
    tile[:] = 0
    return tile


@helper
def _decide(layers: Layers, head: _Head, logits: Floats) -> None:
    apply_into(layers.hidden.layer, head.pairs, head.sums)
    for row in range(TILE_ROWS):
        for unit in range(head.sums.shape[1]):
            head.hidden[row, unit] = max(layers.hidden.worth * np.float32(head.sums[row, unit]), np.float32(0))
    apply_into(layers.output, head.hidden, logits)


@helper
def _recur(
    passages: Bags,
    group: NDArray[np.intp],
    backwards: int,
    word_gates: Shorts,
    direction: PairedDense,
    step: _Step,
    states: Floats,
) -> None:
    first_gate, last_gate = backwards * 3 * states.shape[2], (backwards + 1) * 3 * states.shape[2]
    for time in range(passages.sizes[group[0]]):
        for passage in group:  # Their gates arrive while the product is worked out.
            word = _word_at(passages, passage, time, backwards)
            for gate in range(first_gate, last_gate, _SHORTS_A_LINE):
                prefetch(word_gates, word, gate)
        apply_into(direction.layer, step.pairs, step.from_state)
        for row, passage in enumerate(group):
            from_word = word_gates[_word_at(passages, passage, time, backwards), first_gate:]
            _open(from_word, step.from_state[row], direction.worth, step.gates[row])
        for row, passage in enumerate(group):
            from_word = word_gates[_word_at(passages, passage, time, backwards), first_gate:]
            _update(from_word, step, row, direction.worth, states[time, row], states[time + 1, row])


@helper
def _word_at(passages: Bags, passage: int, time: int, backwards: int) -> int:
    """Past a passage's end, its last. Nothing reads the states that follow."""
    left = max(passages.sizes[passage] - 1 - time, 0)
    return int(passages.rows[passages.starts[passage] + (left if backwards else passages.sizes[passage] - 1 - left)])


@helper
def _open(from_word: Shorts, from_state: Ints, worth: np.float32, gates: Floats) -> None:
    """A loop of its own, as one long chain of dependent steps would leave the processor waiting."""
    for gate in range(len(gates)):
        half = _HALF * _GATE_STEP * np.float32(from_word[gate]) + _HALF * worth * np.float32(from_state[gate])
        gates[gate] = _HALF + _HALF * _tanh(half)  # The sigmoid.


@helper
def _update(from_word: Shorts, step: _Step, row: int, worth: np.float32, old: Floats, new: Floats) -> None:
    units, latest = len(old), step.latest[row]
    reset, keep = step.gates[row], step.gates[row, units:]
    word_part, state_part = from_word[2 * units :], step.from_state[row, 2 * units :]
    for unit in range(units):
        candidate = _tanh(_GATE_STEP * np.float32(word_part[unit]) + reset[unit] * worth * np.float32(state_part[unit]))
        new[unit] = state = candidate + keep[unit] * (old[unit] - candidate)
        latest[unit] = np.int32(state * np.float32(WHOLE))


@helper
def _pool(states: Floats, row: int, attention: Floats, weights: Floats, pools: Floats, pooled: Shorts) -> None:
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
        mean, peak, attended = pools[0], pools[1], pools[2]
        mean[:], peak[:], attended[:] = 0, -1, 0
        for token in range(length):
            state, weight = states[side, length - token if side else token + 1, row], weights[token] / total
            for unit in range(units):
                mean[unit] += share * state[unit]
                peak[unit] = max(peak[unit], state[unit])
                attended[unit] += weight * state[unit]
        for pool in range(3):
            values, whole = pools[pool], pooled[(2 * pool + side) * units :]
            for unit in range(units):
                whole[unit] = np.int32(np.rint(values[unit] * np.float32(WHOLE)))


@helper
def _tanh(value: np.float32) -> np.float32:
    """A minimax fit: within 1e-4 of tanh, and it vectorises where libm's doesn't."""
    value = min(max(value, -_SATURATED), _SATURATED)
    return value * _quadratic(value * value, _NUMERATOR) / _quadratic(value * value, _DENOMINATOR)


@helper
def _quadratic(value: np.float32, terms: tuple[np.float32, ...]) -> np.float32:
    return terms[0] + value * (terms[1] + value * terms[2])

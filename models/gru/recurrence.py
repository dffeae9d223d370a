"""The kernels that step the GRU along its passages, and pool its states."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints
from models.features.bags import Bags, prefetch
from models.jit import helper, kernel
from models.matmul import TILE_ROWS, WHOLE, Dense, apply_into, dot

Shorts = NDArray[np.int16]

# A word's gates are kept in 16 bits, from -32 to 32. They saturate well within that.
_GATE_STEPS, _GATE_STEP, _MOST_STEPS = np.float32(1024), np.float32(1 / 1024), np.float32(32767)
_SHORTS_A_LINE = 32
_HALF = np.float32(0.5)
_SATURATED = np.float32(4.97)
_NUMERATOR = tuple(map(np.float32, (135135, 17325, 378, 1)))
_DENOMINATOR = tuple(map(np.float32, (135135, 62370, 3150, 28)))


class Direction(NamedTuple):
    from_state: Dense
    worth: np.float32  # Of a unit of its outputs.


class _Step(NamedTuple):
    """Room to work in, with a row for each passage of a tile."""

    latest: Shorts  # The states, times WHOLE.
    pairs: Ints  # The same memory, as the product takes it.
    from_state: Ints
    gates: Floats  # The reset gates, then the update gates.


@kernel
def as_shorts(gates: Floats, width: int) -> Shorts:
    shorts = np.empty((len(gates), width), np.int16)
    for word in range(len(gates)):
        for gate in range(width):
            shorts[word, gate] = np.rint(min(max(gates[word, gate] * _GATE_STEPS, -_MOST_STEPS), _MOST_STEPS))
    return shorts


@kernel
def pooled_states(
    passages: Bags,
    longest_first: NDArray[np.intp],
    word_gates: Shorts,
    directions: tuple[Direction, ...],
    attention: Floats,
) -> Floats:
    """Run passages of like length through the GRU a tile at a time, and pool their states while those are in cache."""
    units, longest = attention.shape[1], passages.sizes[longest_first[0]] if len(longest_first) else 0
    latest = np.zeros((TILE_ROWS, units + units % 2), np.int16)
    from_state = np.empty((TILE_ROWS, len(directions[0].from_state.bias)), np.int32)
    step = _Step(latest, latest.view(np.int32), from_state, np.empty((TILE_ROWS, 2 * units), np.float32))
    states = np.zeros((2, longest + 1, TILE_ROWS, units), np.float32)
    weights = np.empty(longest, np.float32)
    pooled = np.zeros((len(longest_first), 3, 2, units), np.float32)
    for first in range(0, len(longest_first), TILE_ROWS):
        group = longest_first[first : first + TILE_ROWS]
        for side in range(2):
            latest[:] = 0
            _recur(passages, group, side, word_gates, directions[side], step, states[side])
        for row, passage in enumerate(group):
            _pool(states, row, attention, weights[: passages.sizes[passage]], pooled[passage])
    return pooled.reshape(len(longest_first), 6 * units)


@helper
def _recur(
    passages: Bags,
    group: NDArray[np.intp],
    backwards: int,
    word_gates: Shorts,
    direction: Direction,
    step: _Step,
    states: Floats,
) -> None:
    first_gate, last_gate = backwards * 3 * states.shape[2], (backwards + 1) * 3 * states.shape[2]
    for time in range(passages.sizes[group[0]]):
        for passage in group:  # Their gates arrive while the product is worked out.
            word = _word_at(passages, passage, time, backwards)
            for gate in range(first_gate, last_gate, _SHORTS_A_LINE):
                prefetch(word_gates, word, gate)
        apply_into(direction.from_state, step.pairs, step.from_state)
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
        gates[gate] = _sigmoid(_GATE_STEP * np.float32(from_word[gate]) + worth * np.float32(from_state[gate]))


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

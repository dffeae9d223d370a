"""Split run-together words, as in #youareanidiot, by the likeliest sequence of known words."""

from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Chars, Floats, Ints
from postwarden.models.jit import allocator, routine
from postwarden.models.text.alphabet import code_of, is_capital, is_mark
from postwarden.models.text.hashing import SEED, extend
from postwarden.models.text.lexicon import RARITY, Lexicon, row_of

LONGEST_RUN = 256
_LONGEST_PART = 20
# What an unknown part costs, on the scale of RARITY. It keeps names from being cut into scraps.
_UNKNOWN_WORD, _UNKNOWN_LETTER, _UNLIKELY_LETTER = 9.0, 2.2, 3.4
_EXTRA_PART, _ACROSS_A_CAPITAL = 1.5, 9.0


class Parts(NamedTuple):
    """The part that starts at `i` ends at `ends[i]`."""

    ends: Ints
    costs: Floats


@allocator
def room_for_parts() -> Parts:
    return Parts(np.empty(LONGEST_RUN, np.int32), np.empty(LONGEST_RUN + 1, np.float32))


@routine
def segment(run: Chars, likely_words: bool, lexicon: Lexicon, parts: Parts) -> None:
    a_letter = _UNLIKELY_LETTER if likely_words else _UNKNOWN_LETTER
    ends, costs = parts
    costs[len(run)] = 0
    for start in range(len(run) - 1, -1, -1):
        costs[start], ends[start], state, crossed = 1e9, len(run), SEED, 0
        if start and is_mark(run[start]):
            continue
        for end in range(start + 1, min(start + _LONGEST_PART, len(run)) + 1):
            state = extend(state, code_of(run[end - 1]))
            crossed += end - start > 1 and is_capital(run[end - 1]) and not is_capital(run[end - 2])
            if costs[end] >= costs[start]:
                continue
            rarity = lexicon.traits[row_of(lexicon, state), RARITY]
            cost = costs[end] + (rarity + _EXTRA_PART if rarity else _UNKNOWN_WORD + a_letter * (end - start))
            cost += _ACROSS_A_CAPITAL * crossed
            if cost < costs[start]:
                costs[start], ends[start] = cost, end

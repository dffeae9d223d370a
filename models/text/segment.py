"""Split run-together words, as in #youareanidiot, by the likeliest sequence of known words."""

from models.arrays import Chars, Floats, Ints
from models.jit import helper
from models.text.alphabet import code_of
from models.text.hashing import SEED, extend
from models.text.lexicon import RARITY, Lexicon, row_of

LONGEST_RUN = 64
_LONGEST_PART = 20
# What leaving a run whole costs, on the scale of RARITY. It keeps names from being cut into scraps.
_UNKNOWN_WORD, _UNKNOWN_LETTER = 9.0, 2.2
_EXTRA_PART = 1.5


@helper
def segment(run: Chars, lexicon: Lexicon, costs: Floats, part_ends: Ints) -> None:
    """Set `part_ends[i]` to the end of the word that starts at `i`. `costs` is room to work in."""
    costs[len(run)] = 0
    for start in range(len(run) - 1, -1, -1):
        costs[start] = _UNKNOWN_WORD + _UNKNOWN_LETTER * len(run) if start == 0 else 1e9
        part_ends[start] = len(run)
        state = SEED
        for end in range(start + 1, min(start + _LONGEST_PART, len(run)) + 1):
            state = extend(state, code_of(run[end - 1]))
            if costs[end] >= costs[start]:
                continue
            rarity = lexicon.traits[row_of(lexicon, state), RARITY]
            if rarity > 0 and rarity + _EXTRA_PART + costs[end] < costs[start]:
                costs[start] = rarity + _EXTRA_PART + costs[end]
                part_ends[start] = end

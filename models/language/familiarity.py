"""How much of a text the lexicon knows. It is cheap, and spares nearly every post the detector."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.jit import kernel
from models.text.lexicon import HINDI, HINDI_WORD, PROFANITY, RARITY, Lexicon, are_rude, is_plain_word
from models.text.scan import HASHTAG_WORD, SIGN, WORD
from models.text.tokens import Tokens, tokenise
from models.text.words import CAPITALS, FIRST_OFFSET, LAST_OFFSET, LENGTH, SPAN_KIND

_UNKNOWN_RARITY, _NEUTRAL_RARITY, _NINE = 16.0, 10.0, ord("9")
_HINDI_WEIGHT = 5.0  # The detector knows no Hinglish, so our own Hindi words count against it.
_EVERYDAY, _CHAT_LETTER, _SURE_STRETCH = 7.5, 8.5, 4


class Stretch(NamedTuple):
    """A run of known words."""

    text: str
    is_sure: bool  # Too long to be a coincidence.


@kernel
def word_counts(tokens: Tokens) -> Floats:
    """For each passage: its words that may not be names, their total rarity, and how many of them are Hindi."""
    counts = np.zeros((len(tokens.starts), 3), np.float32)
    for passage, start in enumerate(tokens.starts):
        for token in range(start, start + tokens.lengths[passage]):
            word, shape = tokens.ids[token], tokens.shapes[token]
            is_number = tokens.words.codes[tokens.words.bounds[word]] <= _NINE
            rarity = tokens.traits[word, RARITY]
            may_be_name = shape[CAPITALS] == 1 and token > start and not 0 < rarity < _NEUTRAL_RARITY
            if shape[SPAN_KIND] == WORD and not is_number and not may_be_name:
                counts[passage, 0] += 1
                counts[passage, 1] += rarity if rarity else _UNKNOWN_RARITY
                counts[passage, 2] += tokens.traits[word, HINDI] > HINDI_WORD and shape[LENGTH] > 2
    return counts


def strangeness(counts: Floats) -> Floats:
    """About 7 for English or Hindi, and 12 to 16 for other languages."""
    words, rarity, hindi = counts.T
    strange: Floats = (rarity + _NEUTRAL_RARITY - _HINDI_WEIGHT * hindi) / (words + 1)
    return strange


def familiar_stretches(texts: list[str], lexicon: Lexicon) -> list[list[Stretch]]:
    """For each text."""
    stretches: list[list[Stretch]] = [[] for _ in texts]
    tokens = tokenise(texts, lexicon)
    for post, first, last, words, everyday in _runs(tokens).tolist():
        stretches[post].append(Stretch(texts[post][first : last + 1], words >= _SURE_STRETCH and everyday > 1))
    # Also by itself, as the foreign words beside it may happen to be known.
    rude = are_rude(tokens.traits)[tokens.ids]
    for post, shape in zip(tokens.post_of_each()[rude], tokens.shapes[rude], strict=True):
        stretches[post].append(Stretch(texts[post][shape[FIRST_OFFSET] : shape[LAST_OFFSET] + 1], False))
    return [list(dict.fromkeys(each)) for each in stretches]


@kernel
def _runs(tokens: Tokens) -> Ints:
    """Each one's post, first and last offset, words, and everyday words. Runs of only tiny words are left out."""
    runs = np.zeros((sum(tokens.lengths) + 1, 5), np.int32)
    count = 0
    for passage, start in enumerate(tokens.starts):
        end, longest = start + tokens.lengths[passage], 0
        for token in range(start, end):
            traits, shape, run = tokens.traits[tokens.ids[token]], tokens.shapes[token], runs[count]
            plain = is_plain_word(traits[RARITY], shape[LENGTH]) or 0 < traits[RARITY] < _CHAT_LETTER
            known = shape[SPAN_KIND] in (WORD, HASHTAG_WORD) and (plain or traits[PROFANITY] > 0)
            if known:
                run[0], run[1] = tokens.posts[passage], run[1] if run[3] else shape[FIRST_OFFSET]
                run[2], run[3] = shape[LAST_OFFSET], run[3] + 1
                run[4] += 0 < traits[RARITY] < _EVERYDAY and (shape[LENGTH] > 2 or run[4] > 0)
                longest = max(longest, shape[LENGTH] + (traits[PROFANITY] > 0))
            if token == end - 1 or not (known or (shape[SPAN_KIND] == SIGN and run[4] > 0)):
                count += longest > 2
                runs[count], longest = 0, 0
    return runs[:count]

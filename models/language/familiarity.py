"""How much of a text the lexicon knows. It is cheap, and spares nearly every post the detector."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Floats, Ints
from postwarden.models.jit import kernel
from postwarden.models.text.lexicon import HINDI, HINDI_WORD, PROFANITY, RARITY, are_rude, is_plain_word
from postwarden.models.text.scan import HASHTAG_WORD, SIGN, WORD
from postwarden.models.text.subset import of_posts
from postwarden.models.text.tokens import Tokens
from postwarden.models.text.words import CAPITALS, FIRST_OFFSET, LAST_OFFSET, LENGTH, SPAN_KIND

_UNKNOWN_RARITY, _NEUTRAL_RARITY, _NINE = 16.0, 10.0, ord("9")
_HINDI_WEIGHT = 5.0  # The detector knows no Hinglish, so our own Hindi words count against it.
_EVERYDAY, _CHAT_LETTER, _SURE_STRETCH = 7.5, 8.5, 4


class Stretch(NamedTuple):
    """A run of known words."""

    post: int
    text: str
    is_sure: bool  # Too long to be a coincidence.


@kernel
def strangeness(tokens: Tokens, posts: int) -> Floats:
    """For each post, from its words that may not be names: about 7 for English or Hindi, and 12 to 16 for others."""
    totals, counts = np.zeros(posts, np.float32), np.zeros(posts, np.float32)
    for passage, start in enumerate(tokens.starts):
        words, total = 0, 0.0
        for token in range(start, start + tokens.lengths[passage]):  # Without branches, which would be guessed wrongly.
            word, shape = tokens.ids[token], tokens.shapes[token]
            rarity, is_number = tokens.traits[word, RARITY], tokens.words.codes[tokens.words.bounds[word]] <= _NINE
            may_be_name = (shape[CAPITALS] == 1) & (token > start) & ((rarity == 0) | (rarity >= _NEUTRAL_RARITY))
            is_hindi = (tokens.traits[word, HINDI] > HINDI_WORD) & (shape[LENGTH] > 2)
            counts_here = (shape[SPAN_KIND] == WORD) & ~is_number & ~may_be_name
            words += counts_here
            total += counts_here * (rarity + (rarity == 0) * _UNKNOWN_RARITY - is_hindi * _HINDI_WEIGHT)
        totals[tokens.posts[passage]] += total
        counts[tokens.posts[passage]] += words
    for post in range(posts):
        totals[post] = (totals[post] + _NEUTRAL_RARITY) / (counts[post] + 1)
    return totals


def familiar_stretches(texts: Sequence[str], tokens: Tokens, posts: list[int]) -> list[Stretch]:
    """Of those posts."""
    is_wanted = np.zeros(len(texts), bool)
    is_wanted[posts] = True
    tokens = of_posts(tokens, is_wanted)
    stretches = [
        Stretch(post, texts[post][first : last + 1], words >= _SURE_STRETCH and everyday > 1)
        for post, first, last, words, everyday in _runs(tokens).tolist()
    ]
    # Also by itself, as the foreign words beside it may happen to be known.
    if (rude := are_rude(tokens.traits)[tokens.ids]).any():
        for post, shape in zip(tokens.post_of_each()[rude].tolist(), tokens.shapes[rude], strict=True):
            stretches.append(Stretch(post, texts[post][shape[FIRST_OFFSET] : shape[LAST_OFFSET] + 1], False))
    return list(dict.fromkeys(stretches))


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

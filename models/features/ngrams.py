"""Hashed n-grams of characters and of words."""

import numpy as np

from postwarden.models.features.bags import Bags
from postwarden.models.jit import kernel
from postwarden.models.text.hashing import SEED, bucket_of, extend
from postwarden.models.text.tokens import Tokens
from postwarden.models.text.words import Words

_EDGE = ord(" ")


@kernel
def char_ngrams(words: Words, shortest: int, longest: int, buckets: int) -> Bags:
    """For each word: itself, and the n-grams of it with a space at either end.

    None spans two words, so "finish it" holds nothing rude.
    """
    count = len(words.hashes)
    rows = np.empty((len(words.codes) + 2 * count) * (longest - shortest + 1) + count, np.int32)
    starts, sizes = np.empty(count, np.int32), np.empty(count, np.int32)
    filled = 0
    for word in range(count):
        spelling = words.codes[words.bounds[word] : words.bounds[word + 1]]
        starts[word], rows[filled] = filled, bucket_of(extend(words.hashes[word], 0), buckets)
        filled += 1
        for first in range(-1, len(spelling) + 2 - shortest):
            state = SEED
            for last in range(first, min(first + longest, len(spelling) + 1)):
                state = extend(state, spelling[last] if 0 <= last < len(spelling) else _EDGE)
                if last - first + 1 >= shortest:
                    rows[filled] = bucket_of(state, buckets)
                    filled += 1
        sizes[word] = filled - starts[word]
    return Bags(rows[:filled], starts, sizes)


@kernel
def word_ngrams(tokens: Tokens, shortest: int, longest: int, buckets: int) -> Bags:
    """For each passage: its runs of words. One too short for any has itself."""
    rows = np.empty(sum(tokens.lengths) * (longest - shortest + 1), np.int32)
    starts, sizes = np.empty_like(tokens.starts), np.empty_like(tokens.starts)
    filled = 0
    for passage, start in enumerate(tokens.starts):
        ids = tokens.ids[start : start + tokens.lengths[passage]]
        starts[passage] = filled
        for first in range(len(ids)):
            state = SEED
            for last in range(first, min(first + longest, len(ids))):
                state = extend(state, tokens.words.hashes[ids[last]])
                if last - first + 1 >= min(shortest, len(ids)):
                    rows[filled] = bucket_of(state, buckets)
                    filled += 1
        sizes[passage] = filled - starts[passage]
    return Bags(rows[:filled], starts, sizes)

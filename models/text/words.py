"""Number the distinct words of a batch, so that the work on a word is done once however often it occurs."""

from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Chars, Hashes, Ints
from postwarden.models.jit import helper, kernel
from postwarden.models.text.alphabet import DIGIT, class_of, code_of, is_capital
from postwarden.models.text.disguises.page import Page
from postwarden.models.text.hashing import SEED, bucket_of, extend, hash_of
from postwarden.models.text.normalise import code_points_of
from postwarden.models.text.scan import END, KIND, LINK, MENTION, START

LINK_WORD, MENTION_WORD = "url", "@user"
_LINK_CODES, _MENTION_CODES = code_points_of(LINK_WORD), code_points_of(MENTION_WORD)
_MOST_REPEATS = 3  # Of one token in a row: a reply to fifty people, a line of exclamation marks.
_STRETCHED = 4  # A letter typed this often in a row counts twice. Three can be meant, as in "kkk".

# Columns of a token's shape: how it was typed, and where in its text.
LENGTH, CAPITALS, SPAN_KIND, FIRST_OFFSET, LAST_OFFSET = range(5)


class Words(NamedTuple):
    """Word `i` is spelt `codes[bounds[i] : bounds[i + 1]]`."""

    codes: Chars
    bounds: Ints
    hashes: Hashes

    def spellings(self) -> list[str]:
        joined = self.codes.tobytes().decode("utf-32-le", "surrogatepass")
        return [joined[start:end] for start, end in zip(self.bounds[:-1], self.bounds[1:], strict=True)]


@kernel
def number_words(page: Page, offsets: Ints, spans: Ints, span_bounds: Ints) -> tuple[Words, Ints, Ints, Ints]:
    """Return the distinct words, each token's word and shape, and the bounds of each text among the tokens."""
    chars, places = page
    codes = np.empty(len(chars) + 2 * len(_MENTION_CODES) + len(_LINK_CODES), np.uint32)
    words = Words(codes, np.zeros(len(spans) + 2, np.int32), np.empty(len(spans), np.uint64))
    slots = np.zeros(3 * len(spans) + 1, np.int32)
    ids, shapes = np.empty(len(spans), np.int32), np.empty((len(spans), 5), np.int32)
    bounds = np.zeros(len(span_bounds), np.int32)
    distinct = count = 0
    for text in range(len(span_bounds) - 1):
        repeats = 0
        for span in range(span_bounds[text], span_bounds[text + 1]):
            typed, kind = chars[spans[span, START] : spans[span, END]], spans[span, KIND]
            if kind == LINK:
                typed = _LINK_CODES
            elif kind == MENTION:
                typed = _MENTION_CODES
            capitals = _spell(typed, words, distinct)
            word = find_or_keep(words, distinct, slots, 2 * len(spans))
            distinct = max(distinct, word + 1)
            repeats = repeats + 1 if repeats and ids[count - 1] == word else 1
            if repeats <= _MOST_REPEATS:
                ids[count] = word
                shapes[count, LENGTH], shapes[count, CAPITALS], shapes[count, SPAN_KIND] = len(typed), capitals, kind
                shapes[count, FIRST_OFFSET] = offsets[places[spans[span, START]]]
                count += 1
            shapes[count - 1, LAST_OFFSET] = offsets[places[spans[span, END] - 1]]  # Over any repeats left out.
        bounds[text + 1] = count
    kept = Words(codes[: words.bounds[distinct]], words.bounds[: distinct + 1], words.hashes[:distinct])
    return kept, ids[:count], shapes[:count], bounds


@helper
def _spell(typed: Chars, words: Words, candidate: int) -> int:
    """Write a token as the next word, with its hash, and count its capitals."""
    spelling, state = words.codes[words.bounds[candidate] :], SEED
    end = capitals = run = previous = 0
    for char in typed:
        capitals += is_capital(char)
        run = run + 1 if code_of(char) == previous and class_of(char) != DIGIT else 1
        previous = code_of(char)
        if run < _STRETCHED:
            spelling[end], state = previous, extend(state, previous)
            end += 1
        elif run == _STRETCHED:
            end -= 1
            state = hash_of(spelling[:end])
    words.bounds[candidate + 1], words.hashes[candidate] = words.bounds[candidate] + end, state
    return capitals


@helper
def find_or_keep(words: Words, candidate: int, slots: Ints, first_choices: int) -> int:
    """The earlier word that is spelt as the candidate is, or else the candidate."""
    spelling, word_hash = words.codes[words.bounds[candidate] : words.bounds[candidate + 1]], words.hashes[candidate]
    slot = bucket_of(word_hash, first_choices)
    while slots[slot]:
        # Compare the letters too, or a crafted collision could change the verdict on someone else's post.
        word: int = slots[slot] - 1
        if words.hashes[word] == word_hash and _same(
            words.codes[words.bounds[word] : words.bounds[word + 1]], spelling
        ):
            return word
        slot += 1
    slots[slot] = candidate + 1
    return candidate


@helper
def _same(first: Chars, second: Chars) -> bool:
    for index in range(min(len(first), len(second))):  # Leaving early stops vectorising, which slows short words.
        if first[index] != second[index]:
            return False
    return len(first) == len(second)

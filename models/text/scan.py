"""Find where each token starts and ends among the folded characters."""

import numpy as np

from postwarden.models.arrays import Chars, Ints
from postwarden.models.jit import helper, kernel
from postwarden.models.text.alphabet import SPACE, class_of, is_alphanumeric
from postwarden.models.text.lexicon import Lexicon
from postwarden.models.text.patterns import hashtag_end, hashtag_run_end, link_end, mention_end, symbol_end, word_end
from postwarden.models.text.segment import LONGEST_RUN, Parts, room_for_parts, segment

START, END, KIND = range(3)  # Columns of a span.
WORD, SIGN, LINK, MENTION, HASH_SIGN, HASHTAG_WORD = range(6)  # Kinds of span.


@kernel
def scan(chars: Chars, text_bounds: Ints, lexicon: Lexicon) -> tuple[Ints, Ints]:
    """Return every token's span, and the bounds of each text among the spans."""
    spans = np.empty((len(chars), 3), np.int32)
    bounds = np.zeros(len(text_bounds), np.int32)
    parts = room_for_parts()
    count = 0
    for index in range(len(text_bounds) - 1):
        text, start = chars[: text_bounds[index + 1]], text_bounds[index]
        while start < len(text):
            if class_of(text[start]) == SPACE:
                start += 1
                continue
            end, kind = _next_token(text, start)
            if kind == HASH_SIGN or (kind == MENTION and lexicon.splits_mentions):
                count = _add(spans, count, start, start + 1, kind)
                count = _add_hashtag_words(spans, count, text[:end], start + 1, lexicon, parts)
            else:
                count = _add(spans, count, start, end, kind)
            start = end
        bounds[index + 1] = count
    return spans[:count], bounds


@helper
def _next_token(text: Chars, start: int) -> tuple[int, int]:
    end = link_end(text, start)
    if end > start:
        return end, LINK
    end = word_end(text, start)
    if end > start:
        return end, WORD
    end = mention_end(text, start)
    if end > start:
        return end, MENTION
    end = hashtag_end(text, start)
    if end > start:
        return end, HASH_SIGN
    return symbol_end(text, start), SIGN


@helper
def _add_hashtag_words(spans: Ints, count: int, name: Chars, start: int, lexicon: Lexicon, parts: Parts) -> int:
    while start < len(name):
        end = hashtag_run_end(name[: start + LONGEST_RUN], start)
        if is_alphanumeric(name[start]):
            segment(name[start:end], False, lexicon, parts)
            part = 0
            while start + part < end:
                count = _add(spans, count, start + part, start + parts.ends[part], HASHTAG_WORD)
                part = parts.ends[part]
        start = end
    return count


@helper
def _add(spans: Ints, count: int, start: int, end: int, kind: int) -> int:
    spans[count, START], spans[count, END], spans[count, KIND] = start, end, kind
    return count + 1

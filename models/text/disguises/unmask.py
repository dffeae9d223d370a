"""Go through a batch word by word, and rewrite the words that are in disguise."""

import numpy as np

from models.arrays import Chars, Ints
from models.jit import helper, kernel
from models.text.alphabet import LETTER, SPACE, class_of, code_of, is_alphanumeric, is_mark
from models.text.disguises.joined import split_joined
from models.text.disguises.page import Page, blank, copy
from models.text.disguises.respelt import may_open_word, measure, respell
from models.text.disguises.spaced import join_halves, join_pieces
from models.text.hashing import SEED, extend
from models.text.lexicon import RARITY, UNKNOWN, Lexicon, is_profane, rarity_of, row_of
from models.text.patterns import hashtag_end, link_end, mention_end
from models.text.segment import LONGEST_RUN, Parts, room_for_parts

_UNDERSCORE = ord("_")
_LONGEST_NAME = 16
_COMMON = 9.0  # A word of less rarity is taken as it stands.
_HABIT = 0.25  # Where this share of the words are in disguise, so are the doubtful ones: 15, 4n, "i s".


@kernel
def unmask(chars: Chars, text_bounds: Ints, lexicon: Lexicon) -> tuple[Page, Ints]:
    """Return the rewritten characters, and the bounds of each text among them."""
    room = 2 * len(chars) + 2 * LONGEST_RUN
    page, bounds = Page(np.empty(room, np.uint32), np.empty(room, np.int32)), np.zeros_like(text_bounds)
    parts = room_for_parts()
    for index in range(len(text_bounds) - 1):
        text = chars[: text_bounds[index + 1]]
        for eager in (False, True):
            bounds[index + 1], words, disguised = _rewrite(text, text_bounds[index], eager, lexicon, parts, page, bounds[index])
            if disguised < max(2, _HABIT * words):
                break
    return Page(page.chars[: bounds[-1]], page.places[: bounds[-1]]), bounds


@helper
def _rewrite(
    text: Chars, start: int, eager: bool, lexicon: Lexicon, parts: Parts, page: Page, written: int
) -> tuple[int, int, int]:
    words = disguised = 0
    copied = start  # Most words need no change, and are copied together when one does.
    while start < len(text):
        if class_of(text[start]) == SPACE:
            start += 1
            continue
        end = _common_word_end(text, start, lexicon)
        if end > start:
            start, words = end, words + 1
            continue
        written = copy(text, copied, start, page, written)
        end, after = join_pieces(text, start, eager, lexicon, parts, page, written)
        in_disguise = end > start
        if not in_disguise and is_alphanumeric(text[start]):
            end, after, in_disguise = _word(text, start, eager, lexicon, parts, page, written)
        elif not in_disguise:
            end, after, in_disguise = _sign(text, start, eager, lexicon, parts, page, written)
        words, disguised = words + (class_of(page.chars[after - 1]) == LETTER), disguised + in_disguise
        start, copied, written = end, end, after
    return copy(text, copied, start, page, written), words, disguised


@helper
def _common_word_end(text: Chars, start: int, lexicon: Lexicon) -> int:
    end, state = start, SEED
    while end < len(text) and class_of(text[end]) == LETTER:
        end, state = end + 1, extend(state, code_of(text[end]))
    if end - start < 2 or (end < len(text) and class_of(text[end]) != SPACE) or is_mark(text[start + 1]):
        return start
    return end if 0 < lexicon.traits[row_of(lexicon, state), RARITY] < _COMMON else start


@helper
def _word(
    text: Chars, start: int, eager: bool, lexicon: Lexicon, parts: Parts, page: Page, written: int
) -> tuple[int, int, bool]:
    """Returns how much is read, how much is written, and whether signs stood for letters."""
    end = link_end(text, start)
    if end > start:
        return end, copy(text, start, end, page, written), False
    typed = measure(text, start)
    end, rarity = typed.end, rarity_of(lexicon, text[start : typed.end])
    if rarity > _COMMON or (eager and typed.signs):
        after = respell(text, start, typed, UNKNOWN if eager and typed.signs else rarity, eager, lexicon, page, written)
        if after > written:
            return end, after, typed.signs > 0
    if rarity > _COMMON and not typed.signs:
        read, after = join_halves(text, start, end, rarity, lexicon, page, written)
        if read > start:
            return read, after, False
    after = copy(text, start, end, page, written)
    if rarity == UNKNOWN and not typed.signs:
        after = split_joined(page, written, after, lexicon, parts)
    return end, after, False


@helper
def _sign(
    text: Chars, start: int, eager: bool, lexicon: Lexicon, parts: Parts, page: Page, written: int
) -> tuple[int, int, bool]:
    """Likewise, for what opens with a sign: $hit, @ss, a mention, a hashtag or mere punctuation."""
    code, mention = code_of(text[start]), mention_end(text, start)
    if code == _UNDERSCORE and start + 1 < len(text) and is_alphanumeric(text[start + 1]):
        return start + 1, blank(start, page, written), False
    if may_open_word(text[start]):
        typed = measure(text, start)
        after = respell(text, start, typed, UNKNOWN, eager, lexicon, page, written)
        if after > written and (eager or mention == start or is_profane(lexicon, page.chars[written:after])):
            return typed.end, after, True
    end = max(mention, hashtag_end(text, start), start + 1)
    after = copy(text, start, end, page, written)
    if _LONGEST_NAME < mention - start <= LONGEST_RUN:  # Or whatever is typed straight after a name would go unread.
        after = split_joined(page, written + 1, after, lexicon, parts)
    return end, after, False

"""Go through a batch word by word, and rewrite the words that are in disguise."""

from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Chars, Ints
from postwarden.models.jit import helper, kernel, routine
from postwarden.models.text.alphabet import LETTER, SPACE, class_of, code_of, is_alphanumeric, is_mark
from postwarden.models.text.disguises.joined import split_joined
from postwarden.models.text.disguises.page import Page, blank, copy
from postwarden.models.text.disguises.respelt import may_open_word, measure, respell, write_reading
from postwarden.models.text.disguises.spaced import join_halves, join_pieces, opens_pieces, piece_end
from postwarden.models.text.hashing import SEED, extend
from postwarden.models.text.lexicon import RARITY, UNKNOWN, Lexicon, is_profane, rarity_of, row_of
from postwarden.models.text.patterns import hashtag_end, link_end, mention_end
from postwarden.models.text.segment import LONGEST_RUN, Parts, room_for_parts

_UNDERSCORE, _APOSTROPHE = map(ord, "_'")
_PUNCTUATION = tuple(map(ord, '.,?"'))  # The commonest of the signs that never stand for a letter.
_LONGEST_NAME = 16
_LONGEST_STEM = 6  # After more letters than this, a sign that spells nothing is punctuation.
_COMMON = 9.0  # A word of less rarity is taken as it stands.
_HABIT = 0.25  # The share of a text's words.
_PLAIN, _RESPELT, _SPACED, _JOINED = range(4)


class _Habits(NamedTuple):
    """A text with many words in one disguise is read again, and then its doubtful words count too."""

    respells: bool  # 15, 455.
    spaces: bool  # i s.
    joins: bool  # heis.


@kernel
def unmask(chars: Chars, text_bounds: Ints, lexicon: Lexicon) -> tuple[Page, Ints]:
    """Return the rewritten characters, and the bounds of each text among them."""
    room = 2 * len(chars) + 2 * LONGEST_RUN
    page, bounds = Page(np.empty(room, np.uint32), np.empty(room, np.int32)), np.zeros_like(text_bounds)
    parts = room_for_parts()
    for index in range(len(text_bounds) - 1):
        text = chars[: text_bounds[index + 1]]
        # Adding makes them 64 bits wide like all later places, or everything would be compiled twice.
        start, written, habits = text_bounds[index] + 0, bounds[index] + 0, _Habits(False, False, False)
        for _ in range(2):
            bounds[index + 1], found = _rewrite(text, start, habits, lexicon, parts, page, written)
            if not (found.respells or found.spaces or found.joins):
                break
            habits = found
    return Page(page.chars[: bounds[-1]], page.places[: bounds[-1]]), bounds


@routine
def _rewrite(
    text: Chars, start: int, habits: _Habits, lexicon: Lexicon, parts: Parts, page: Page, written: int
) -> tuple[int, _Habits]:
    words = respelt = spaced = joined = 0
    first = copied = start  # Most words need no change, and are copied together when one does.
    while start < len(text):
        if class_of(text[start]) == SPACE or code_of(text[start]) in _PUNCTUATION:
            start += 1
            continue
        end = _common_word_end(text, start, lexicon)
        if end > start:
            start, words = end, words + 1
            continue
        written = copy(text, copied, start, page, written)
        after, found = written, _SPACED
        if opens_pieces(text, start):
            end, after = join_pieces(text, start, habits.spaces, lexicon, parts, page, written)
        if end == start and is_alphanumeric(text[start]):
            end, after, found = _word(text, start, habits, lexicon, parts, page, written)
        elif end == start:
            follows_opener = start > first and may_open_word(text[start - 1])
            end, after, found = _sign(text, start, follows_opener, habits, lexicon, parts, page, written)
        words += class_of(page.chars[after - 1]) == LETTER
        respelt, spaced = respelt + (found == _RESPELT), spaced + (found == _SPACED)
        joined += (after - written) - (end - start) if found == _JOINED else 0
        start, copied, written = end, end, after
    enough = max(2, _HABIT * words)
    return copy(text, copied, start, page, written), _Habits(respelt >= enough, spaced >= enough, joined >= enough)


@helper
def _common_word_end(text: Chars, start: int, lexicon: Lexicon) -> int:
    end, state = start, SEED
    while end < len(text) and class_of(text[end]) == LETTER:
        end, state = end + 1, extend(state, code_of(text[end]))
    if end - start < 2 or (is_mark(text[start + 1]) and piece_end(text, start) > start):
        return start
    if end < len(text) and class_of(text[end]) != SPACE and code_of(text[end]) not in _PUNCTUATION:
        return start
    return end if 0 < lexicon.traits[row_of(lexicon, state), RARITY] < _COMMON else start


@routine
def _word(
    text: Chars, start: int, habits: _Habits, lexicon: Lexicon, parts: Parts, page: Page, written: int
) -> tuple[int, int, int]:
    """Returns how much is read, how much is written, and which disguise was found."""
    eager = habits.respells
    end = link_end(text, start)
    if end > start:
        return end, copy(text, start, end, page, written), _PLAIN
    typed = measure(text, start)
    end, rarity = typed.end, rarity_of(lexicon, text[start : typed.end])
    if rarity > _COMMON or (eager and typed.signs):
        is_short_number = typed.digits == end - start <= 3
        after = respell(text, start, typed, UNKNOWN if is_short_number else rarity, eager, lexicon, page, written)
        if after > written:  # Two characters, as in i5, show no habit.
            return end, after, _RESPELT if typed.signs and end - start > 2 else _PLAIN
    if typed.signs > 1 and 2 * typed.letters > typed.signs and end - start > _LONGEST_STEM + 2 and rarity == UNKNOWN:
        unsplit, _ = write_reading(text, start, end, 0, page, written)  # y0uar3an1d10t
        after = split_joined(page, written, unsplit, False, lexicon, parts)
        if after > unsplit:
            return end, after, _RESPELT
    if rarity > _COMMON and not typed.signs:
        read, after = join_halves(text, start, end, rarity, lexicon, page, written)
        if read > start:
            return read, after, _PLAIN
    letters_end = start
    while letters_end < end and (class_of(text[letters_end]) == LETTER or code_of(text[letters_end]) == _APOSTROPHE):
        letters_end += 1
    if letters_end == end or (letters_end - start >= _LONGEST_STEM and not is_alphanumeric(text[letters_end])):
        after = copy(text, start, letters_end, page, written)
        return letters_end, split_joined(page, written, after, habits.joins, lexicon, parts), _JOINED
    return end, copy(text, start, end, page, written), _PLAIN


@routine
def _sign(
    text: Chars,
    start: int,
    follows_opener: bool,
    habits: _Habits,
    lexicon: Lexicon,
    parts: Parts,
    page: Page,
    written: int,
) -> tuple[int, int, int]:
    """Likewise, for what opens with a sign: $hit, @ss, a mention, a hashtag or mere punctuation."""
    code, mention, eager = code_of(text[start]), mention_end(text, start), habits.respells
    if code == _UNDERSCORE and start + 1 < len(text) and is_alphanumeric(text[start + 1]):
        return start + 1, blank(start, page, written), _PLAIN
    if may_open_word(text[start]) and not follows_opener:
        typed = measure(text, start)
        is_name = mention > start and not eager
        if is_name and typed.signs == 1 and typed.longest_run < 3:  # Most mentions: only @ss needs a look.
            after, _ = write_reading(text, start, typed.end, 0, page, written)
        else:
            after = respell(text, start, typed, UNKNOWN, eager, lexicon, page, written)
        if after > written and (not is_name or is_profane(lexicon, page.chars[written:after])):
            return typed.end, after, _RESPELT
    if mention > start and is_profane(lexicon, text[start + 1 : mention]):
        return start + 1, blank(start, page, written), _PLAIN
    end = max(mention, hashtag_end(text, start), start + 1)
    after = copy(text, start, end, page, written)
    if _LONGEST_NAME < mention - start <= LONGEST_RUN:  # Or whatever is typed straight after a name would go unread.
        after = split_joined(page, written + 1, after, habits.joins, lexicon, parts)
    return end, after, _PLAIN

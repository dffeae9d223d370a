"""Words pulled apart: m o r o n, f.u.c.k, क मी ना, id iot."""

from postwarden.models.arrays import Chars
from postwarden.models.jit import helper, routine
from postwarden.models.text.alphabet import LETTER, SPACE, class_of, code_of, is_alphanumeric, is_mark
from postwarden.models.text.disguises.joined import space_out, split_joined
from postwarden.models.text.disguises.page import Page, copy
from postwarden.models.text.disguises.respelt import likeliest_reading, write_reading
from postwarden.models.text.lexicon import UNKNOWN, Lexicon, is_hostile, rarity_of
from postwarden.models.text.segment import LONGEST_RUN, Parts, segment

_SEPARATORS = tuple(map(ord, ".-_*,/|+~·•"))
_STAND_INS = tuple(map(ord, "@$!"))
_APOSTROPHE, _VIRAMA = ord("'"), 0x94D
_LONGEST_GAP, _LONGEST_PIECE = 3, 8
_STANDS_ALONE = 7.5  # The rarity of "a", "u" and "है", and less than that of "m" or "मी".
_COST_OF_WORDS = 3.3  # For each character. Unknown ones cost more.
_RAREST_SHORT_WORD, _SURE_PIECES = 12.5, 4


@helper
def piece_end(text: Chars, start: int) -> int:
    """The end of a lone letter, or of a lone syllable of Devanagari. `start` if there is none."""
    if start >= len(text) or not (is_alphanumeric(text[start]) or code_of(text[start]) in _STAND_INS):
        return start
    end = start + 1
    while end < min(len(text), start + _LONGEST_PIECE) and (
        is_mark(text[end]) or (code_of(text[end - 1]) == _VIRAMA and class_of(text[end]) == LETTER)
    ):
        end += 1
    if end + 1 < len(text) and code_of(text[end]) == _APOSTROPHE and is_alphanumeric(text[end + 1]):
        return start
    return start if end < len(text) and is_alphanumeric(text[end]) else end


@helper
def opens_pieces(text: Chars, start: int) -> bool:
    """Whether two lone letters start here, with a gap between them."""
    end = piece_end(text, start)
    gap = _gap(text, end) if end > start else 0
    return gap > 0 and piece_end(text, end + gap) > end + gap


@routine
def join_pieces(
    text: Chars, start: int, eager: bool, lexicon: Lexicon, parts: Parts, page: Page, written: int
) -> tuple[int, int]:
    """Join lone letters that have like gaps between them. Returns how much is read, and how much written."""
    first_end = piece_end(text, start)
    gap = _gap(text, first_end)
    pieces = odd = letters = marks = 0
    piece, end, after, as_typed = start, start, written, 0.0
    while piece_end(text, piece) > piece and after - written < LONGEST_RUN - _LONGEST_PIECE:
        next_end = piece_end(text, piece)
        same_gap = _is_same_gap(text, first_end, next_end, gap)
        if pieces and not same_gap and _opens_closer_word(text, first_end, next_end):
            break
        if class_of(text[piece]) != LETTER and not is_alphanumeric(text[piece]) and not same_gap:
            break
        end, after, pieces = next_end, copy(text, piece, next_end, page, after), pieces + 1
        letters, marks = letters + (class_of(text[piece]) == LETTER), marks + is_mark(text[piece])
        rarity = min(rarity_of(lexicon, text[piece:end]), _RAREST_SHORT_WORD)
        odd, as_typed = odd + (class_of(text[piece]) == LETTER and rarity > _STANDS_ALONE), as_typed + rarity
        if not same_gap:
            break
        piece = end + gap
    many = pieces > _SURE_PIECES and code_of(text[start]) < 128
    suspect = after - written > 2 and (many or odd >= 2 or class_of(text[first_end]) != SPACE)
    if pieces < 2 or not letters:
        return start, written
    if letters < pieces:
        after = _undo_leetspeak(page, written, after, lexicon)
    if not (eager or suspect) or 2 * letters < pieces:
        return (end, after) if is_hostile(lexicon, page.chars[written:after]) and letters < pieces else (start, written)
    if pieces < _SURE_PIECES and not eager:
        return (end, after) if rarity_of(lexicon, page.chars[written:after]) < _RAREST_SHORT_WORD else (start, written)
    if gap > 1 or class_of(text[first_end]) != SPACE:  # Then plain spaces still show where the words end.
        return end, split_joined(page, written, after, False, lexicon, parts)
    segment(page.chars[written:after], True, lexicon, parts)
    # Hindi has many words of one syllable. A run of them reads no better joined.
    reads_better = parts.costs[0] < as_typed
    if code_of(text[start]) > 127 and not (eager or marks):  # Nor does a recited alphabet.
        reads_better &= rarity_of(lexicon, page.chars[written : written + parts.ends[0]]) < UNKNOWN
        reads_better &= parts.costs[0] < _COST_OF_WORDS * (after - written)
    return (end, space_out(page, written, after, parts)) if reads_better else (start, written)


@routine
def join_halves(
    text: Chars, start: int, end: int, rarity: float, lexicon: Lexicon, page: Page, written: int
) -> tuple[int, int]:
    """Join a word to the next, where the whole is commoner than either."""
    last = end + 1
    if _gap(text, end) == 1:
        while last < min(len(text), end + _LONGEST_PIECE + 2) and class_of(text[last]) == LETTER:
            last += 1
    if last == end + 1 or (last < len(text) and is_alphanumeric(text[last])):
        return start, written
    after = copy(text, end + 1, last, page, copy(text, start, end, page, written))
    whole = rarity_of(lexicon, page.chars[written:after])
    return (last, after) if whole < rarity and whole < rarity_of(lexicon, text[end + 1 : last]) else (start, written)


@helper
def _undo_leetspeak(page: Page, start: int, end: int, lexicon: Lexicon) -> int:
    reading, rarity = likeliest_reading(page.chars, start, end, lexicon, page, end)
    if rarity == UNKNOWN:
        return end
    after, _ = write_reading(page.chars, start, end, reading, page, end)
    for offset in range(after - end):
        page.chars[start + offset] = page.chars[end + offset]
        page.places[start + offset] = page.places[page.places[end + offset]]
    return start + after - end


@helper
def _gap(text: Chars, start: int) -> int:
    end = start
    while end < min(len(text), start + _LONGEST_GAP) and (
        class_of(text[end]) == SPACE or code_of(text[end]) in _SEPARATORS
    ):
        end += 1
    return end - start


@helper
def _is_same_gap(text: Chars, first: int, other: int, gap: int) -> bool:
    same = gap > 0 and _gap(text, other) == gap
    for offset in range(gap if same else 0):
        same &= (class_of(text[first + offset]) == SPACE) == (class_of(text[other + offset]) == SPACE)
    return same


@helper
def _opens_closer_word(text: Chars, gap_before: int, gap_after: int) -> bool:
    """In "a m.o.r.o.n" and "a   m o r o n", the m belongs with what follows it."""
    before, after = _gap(text, gap_before), _gap(text, gap_after)
    if not after or piece_end(text, gap_after + after) == gap_after + after:
        return False
    return after < before or (after == 1 and class_of(text[gap_before]) == SPACE != class_of(text[gap_after]))

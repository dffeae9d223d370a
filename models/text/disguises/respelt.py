"""Leetspeak and stretching: k@m1na, stuuupid. Each way of reading the word is tried against the lexicon."""

from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Chars
from postwarden.models.jit import helper, routine
from postwarden.models.text.alphabet import (
    CAPITAL,
    DIGIT,
    LETTER,
    char_of,
    class_of,
    code_of,
    is_alphanumeric,
    is_capital,
)
from postwarden.models.text.disguises.page import Page
from postwarden.models.text.hashing import hash_of
from postwarden.models.text.lexicon import (
    PROFANITY,
    RARITY,
    UNKNOWN,
    Lexicon,
    is_hindi,
    is_hostile,
    is_profane,
    rarity_of,
    row_of,
)
from postwarden.models.text.segment import LONGEST_RUN

_STANDS_FOR = {
    "0": "o", "1": "il", "2": "z", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "tl", "8": "b", "9": "g",
    "@": "aou", "$": "s", "!": "il", "|": "il", "+": "t", "*": "uiaeo", "€": "e", "£": "el", "¢": "c", "¡": "i",
}  # fmt: skip
_OPENERS, _CLOSERS = tuple(map(ord, "@$!|€£¢")), tuple(map(ord, "@$€"))  # At a word's edge, the others are punctuation.
_I_OR_L = tuple(map(ord, "1!|"))
_APOSTROPHE, _STAR, _ASPIRATE = map(ord, "'*h")
_MOST_READINGS, _LONGEST_WORD = 64, 20
_SHORTEST_DOUBLED, _SHORTEST_DOUBLED_NAME = 4, 6
_UNDOUBLED = 3.0  # Against dropping one of two letters: bu77 is not "but".
_LIKELIER = 2.0  # By how much a reading must beat a word that the lexicon has, as it has "sh1t" and "sooo".
_EVERYDAY = 6.5
_RUDER = 2.0  # What is disguised is more often rude: asssss is not "as".
_LONE = tuple(map(char_of, "@41"))  # For a and I.
_CODES = max(map(ord, _STANDS_FOR)) + 1
_CHOICES, _LETTERS = np.zeros(_CODES, np.int32), np.zeros((_CODES, 5), np.uint32)
for _sign, _letters in _STANDS_FOR.items():
    _CHOICES[ord(_sign)], _LETTERS[ord(_sign), : len(_letters)] = len(_letters), [char_of(one) for one in _letters]


class Typed(NamedTuple):
    end: int
    letters: int
    digits: int
    signs: int  # With the digits.
    longest_run: int  # Of one character.


@helper
def may_open_word(char: int) -> bool:
    return code_of(char) in _OPENERS


@routine
def measure(text: Chars, start: int) -> Typed:
    """The word that starts here, with any signs that may be letters."""
    end, letters, digits, run, longest_run = start + 1, 0, 0, 0, 1
    for place in range(start, min(start + LONGEST_RUN, len(text))):
        code, kind = code_of(text[place]), class_of(text[place])
        if code == _APOSTROPHE and place + 1 < len(text) and letters and is_alphanumeric(text[place + 1]):
            kind = LETTER
        run = run + 1 if place > start and code == code_of(text[place - 1]) else 1
        if not (kind == LETTER or may_be_letter(text[place])) or (run > 2 and kind not in (LETTER, DIGIT)):
            break
        if code == _STAR and run > 1:  # Too little is left of f**k to look up. The members know it as it is.
            break
        letters, digits = letters + (kind == LETTER), digits + (kind == DIGIT)
        if kind in (LETTER, DIGIT) or code in _CLOSERS:
            end = place + 1
            longest_run = max(longest_run, run)
    return Typed(end, letters, digits, end - start - letters, longest_run)


@routine
def respell(
    text: Chars, start: int, typed: Typed, rarity: float, eager: bool, lexicon: Lexicon, page: Page, written: int
) -> int:
    """Write the word as it was meant, or nothing if it seems to be meant as it stands."""
    length, capital = typed.end - start, is_capital(text[start])
    if typed.signs:
        suspect = length > 1 or (eager and text[start] in _LONE)
    elif typed.longest_run == 2:
        suspect = rarity == UNKNOWN and length >= (_SHORTEST_DOUBLED_NAME if capital else _SHORTEST_DOUBLED)
    else:
        suspect = typed.longest_run > 2 and (length > typed.longest_run or rarity == UNKNOWN)
    if not suspect or (typed.digits == length and not eager):
        return written
    reading, other = likeliest_reading(text, start, typed.end, lexicon, page, written)
    after, _ = write_reading(text, start, typed.end, reading, page, written)
    word = page.chars[written:after]
    if typed.digits and typed.letters < 2:
        is_word = _is_no_code(word, typed.letters, capital, eager, lexicon) and other + _LIKELIER < rarity
    elif typed.letters == 0:
        is_word = other < UNKNOWN and (eager or is_profane(lexicon, word))
    elif not typed.signs and typed.longest_run == 2:
        # In Hinglish a doubled letter makes another word: chuttiya are holidays.
        is_word = other < UNKNOWN and not (is_profane(lexicon, word) and is_hindi(lexicon, word))
    else:
        is_rare_word = eager and typed.signs > 0 and rarity == UNKNOWN and is_alphanumeric(text[start])
        is_word = other + _LIKELIER < rarity or is_rare_word
    return after if is_word else written


@helper
def _is_no_code(reading: Chars, letters: int, capital: bool, eager: bool, lexicon: Lexicon) -> bool:
    """For digits with one letter or none. A55 is a road and 80085 a number, but 7h3 and 5h17 are words."""
    if eager:
        return not (is_profane(lexicon, reading) and (capital or (letters == 0 and len(reading) > 3)))
    return letters > 0 and not capital and (rarity_of(lexicon, reading) < _EVERYDAY or is_hostile(lexicon, reading))


@helper
def may_be_letter(char: int) -> bool:
    return class_of(char) == LETTER or (code_of(char) < _CODES and _CHOICES[code_of(char)] > 0)


@routine
def likeliest_reading(
    text: Chars, start: int, end: int, lexicon: Lexicon, page: Page, written: int
) -> tuple[int, float]:
    """Its number and its rarity, or 0 and UNKNOWN. The page from `written` on is room to work in."""
    best, least, reading = 0, UNKNOWN, 0
    usual, _ = write_reading(text, start, end, 0, page, written)
    if usual - written > _LONGEST_WORD:
        return best, least
    while reading < _MOST_READINGS:
        after, readings = write_reading(text, start, end, reading, page, written)
        row = row_of(lexicon, hash_of(page.chars[written:after]))
        rarity = lexicon.traits[row, RARITY] - _RUDER * (lexicon.traits[row, PROFANITY] > 0)
        doubt = _UNDOUBLED * max(usual - after, 0)
        if rarity > 0 and rarity + doubt < least:
            best, least = reading, rarity + doubt
        reading = reading + 1 if reading + 1 < readings else _MOST_READINGS
    return best, least


@routine
def write_reading(text: Chars, start: int, end: int, reading: int, page: Page, written: int) -> tuple[int, int]:
    """Also count the readings. A run of one character is one letter or two: in reading 0, two only if typed so."""
    readings = 1
    while start < end:
        char, run_end = text[start], start + 1
        while run_end < end and code_of(text[run_end]) == code_of(char):
            run_end += 1
        # Each of k111 is a letter of its own, and so is each h of Hindi's chh.
        if (code_of(char) in _I_OR_L and run_end - start < 4) or (code_of(char) == _ASPIRATE and run_end - start == 2):
            run_end = start + 1
        choices = 1
        if class_of(char) != LETTER and may_be_letter(char):
            choices = _CHOICES[code_of(char)]
            char = _LETTERS[code_of(char), reading % choices] | text[end - 1] & CAPITAL
        reading //= choices
        page.chars[written], page.places[written] = char, start
        written += 1
        if run_end - start > 1:
            page.chars[written] = char
            written += reading % 2 != (run_end - start == 2)
            reading, choices = reading // 2, 2 * choices
        if run_end == end:
            page.places[written - 1] = end - 1
        elif run_end - start > 1:
            page.places[written - 1] = start
        start, readings = run_end, min(readings * choices, _MOST_READINGS)
    return written, readings

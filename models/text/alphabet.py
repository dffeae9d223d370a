"""What each code point folds to, worked out from Unicode's tables the first time it is seen.

A folded character is one integer: its code point, its class, and whether it is a mark or was a capital.
"""

import unicodedata

import numpy as np

from postwarden.models.arrays import Chars
from postwarden.models.jit import helper
from postwarden.models.text.lookalikes import plain_letter

SPACE, LETTER, DIGIT, SYMBOL, INVISIBLE = 1, 2, 3, 4, 5
LONGEST_FOLD = 4
CODE_BITS, CAPITAL, _MARK = 0x1FFFFF, 1 << 28, 1 << 29
_CLASS_SHIFT = 24
BLANK = ord(" ") | SPACE << _CLASS_SHIFT
_CLASSES = {"L": LETTER, "M": LETTER, "N": DIGIT, "Z": SPACE}  # Devanagari's vowel signs are marks (M).
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u02bc\u00b4`\u201c\u201d\u2013\u2014\u2800", "'''''\"\"-- ")
_BLANK_LETTERS = "\u115f\u1160"  # The Hangul fillers, once folded.

# Pages of zeros take no memory until they are written to.
FOLDS: Chars = np.zeros((0x110000, LONGEST_FOLD), np.uint32)


def learn(code_points: Chars) -> None:
    for code_point in code_points.tolist():
        folded = _fold(chr(code_point)) or [INVISIBLE << _CLASS_SHIFT]
        FOLDS[code_point] = folded + [0] * (LONGEST_FOLD - len(folded))


def _fold(character: str) -> list[int]:
    decomposed = unicodedata.normalize("NFKD", plain_letter(character).translate(_TYPOGRAPHY))
    plain = "".join(map(plain_letter, decomposed))
    parts = unicodedata.normalize("NFKD", plain.casefold())
    # A lone accent, such as ¯, would come apart into a space and nothing.
    if len(parts) > LONGEST_FOLD or (parts[0] == " " and len(parts) > 1):
        parts = character
    capital = CAPITAL if plain.isupper() else 0
    return [char_of(part) | capital for part in parts if not _is_decoration(part)]


def _is_decoration(character: str) -> bool:
    """Zero-width characters, accents and variation selectors, but not a script's own marks."""
    category = unicodedata.category(character)
    generic = "COMBINING" in (name := unicodedata.name(character, "")) or "VARIATION SELECTOR" in name
    return category == "Cf" or character in _BLANK_LETTERS or (category[0] == "M" and generic)


def char_of(character: str) -> int:
    category = unicodedata.category(character)
    kind = SPACE if category == "Cc" else _CLASSES.get(category[0], SYMBOL)
    return ord(character) | kind << _CLASS_SHIFT | (_MARK if category[0] == "M" else 0)


@helper
def code_of(char: int) -> int:
    return char & CODE_BITS


@helper
def class_of(char: int) -> int:
    return char >> _CLASS_SHIFT & 7


@helper
def is_capital(char: int) -> bool:
    return char & CAPITAL != 0


@helper
def is_mark(char: int) -> bool:
    return char & _MARK != 0


@helper
def is_alphanumeric(char: int) -> bool:
    return class_of(char) == LETTER or class_of(char) == DIGIT

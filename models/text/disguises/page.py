"""The text as it is rewritten."""

from typing import NamedTuple

from postwarden.models.arrays import Chars, Ints
from postwarden.models.jit import helper
from postwarden.models.text.alphabet import BLANK


class Page(NamedTuple):
    chars: Chars
    places: Ints  # For each character: the one that it was rewritten from.


@helper
def copy(text: Chars, start: int, end: int, page: Page, written: int) -> int:
    """Like every function that writes to a page, it returns how much is written after it."""
    for place in range(start, end):
        page.chars[written], page.places[written] = text[place], place
        written += 1
    return written


@helper
def blank(place: int, page: Page, written: int) -> int:
    page.chars[written], page.places[written] = BLANK, place
    return written + 1

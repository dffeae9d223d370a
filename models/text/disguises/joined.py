"""Words run together: youareanidiot, ShutUp."""

from models.jit import helper
from models.text.alphabet import is_capital
from models.text.disguises.page import Page, blank
from models.text.lexicon import Lexicon, is_hostile, is_plain_word, rarity_of
from models.text.segment import Parts, segment

_SHORTEST, _SHORTEST_WITH_SCRAPS = 5, 10
_EVERYDAY = 7.5  # The rarity of such words as "off" and "tum".
_SURE_PARTS = 4


@helper
def split_joined(page: Page, start: int, end: int, lexicon: Lexicon, parts: Parts) -> int:
    """Split the last word on the page if it is clearly several. Cockermouth is a name, and stays whole."""
    word = page.chars[start:end]
    if len(word) < _SHORTEST:
        return end
    segment(word, lexicon, parts)
    count = plain = everyday = scraps = hostile = part = length = 0
    while part < len(word):
        rarity, length = rarity_of(lexicon, word[part : parts.ends[part]]), parts.ends[part] - part
        count, scraps = count + 1, scraps + (length < 3)
        plain += is_plain_word(rarity, length) and (length > 2 or rarity < _EVERYDAY + 1)
        hostile += is_hostile(lexicon, word[part : part + length])
        everyday += rarity < _EVERYDAY and length > 2
        everyday += part > 0 and is_capital(word[part]) and not is_capital(word[part - 1])
        part += length
    may_be_name = is_capital(word[0]) and not is_capital(word[len(word) - 1]) and not everyday
    # "person as" and "idiot a" are more likely one word.
    may_be_word = scraps and (length == 1 or not (hostile if count == 2 else len(word) >= _SHORTEST_WITH_SCRAPS))
    if plain - scraps // 2 >= _SURE_PARTS or (plain == count and not may_be_name and not may_be_word):
        return space_out(page, start, end, parts)
    return end


@helper
def space_out(page: Page, start: int, end: int, parts: Parts) -> int:
    """Put a space between the parts of the last word on the page."""
    length = end - start
    for offset in range(length):  # Out of the way, as it is about to grow.
        page.chars[end + offset], page.places[end + offset] = page.chars[start + offset], page.places[start + offset]
    written, part_end = start, parts.ends[0]
    for offset in range(length):
        char, place = page.chars[end + offset], page.places[end + offset]
        if offset == part_end:
            written, part_end = blank(place, page, written), parts.ends[offset]
        page.chars[written], page.places[written] = char, place
        written += 1
    return written

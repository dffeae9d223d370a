"""Words run together: youareanidiot, ShutUp."""

from postwarden.models.arrays import Chars
from postwarden.models.jit import helper, routine
from postwarden.models.text.alphabet import code_of, is_capital
from postwarden.models.text.disguises.page import Page, blank
from postwarden.models.text.hashing import SEED, extend
from postwarden.models.text.lexicon import (
    RARITY,
    UNKNOWN,
    Lexicon,
    is_hindi,
    is_hostile,
    is_plain_word,
    is_profane,
    rarity_of,
    row_of,
)
from postwarden.models.text.segment import Parts, segment

_SHORTEST, _TOO_LONG_FOR_A_WORD = 5, 14
_EVERYDAY = 7.5  # The rarity of such words as "off" and "tum".
_RARE = 12.5  # Where joining is a habit, such a word may be a join that others made too.
_VOWELS = tuple(map(ord, "aeiou"))
_TINY_WORD = 6.5  # And of those of one or two letters that may be split off.


@routine
def split_joined(page: Page, start: int, end: int, eager: bool, lexicon: Lexicon, parts: Parts) -> int:
    """Split the last word on the page if it is clearly several."""
    word = page.chars[start:end]
    if len(word) < (3 if eager else _SHORTEST):
        return end
    if rarity_of(lexicon, word) < (_RARE if eager else UNKNOWN):
        return end
    likely = eager or len(word) >= _TOO_LONG_FOR_A_WORD
    if not (likely or _has_plain_parts(word, lexicon)):
        return end
    segment(word, likely, lexicon, parts)
    return space_out(page, start, end, parts) if _is_several(word, likely, lexicon, parts) else end


@helper
def _has_plain_parts(word: Chars, lexicon: Lexicon) -> bool:
    """Whether a short word can be cut into plain words at all. Few can, and this is much quicker than the best cut."""
    cuts = 1  # A bit for each place that plain words lead up to.
    for start in range(len(word)):
        state = SEED
        for end in range(start, len(word) if cuts >> start & 1 else start):
            state = extend(state, code_of(word[end]))
            cuts |= is_plain_word(lexicon.traits[row_of(lexicon, state), RARITY], end + 1 - start) << end + 1
    return cuts >> len(word) > 0


@helper
def _is_several(word: Chars, likely: bool, lexicon: Lexicon, parts: Parts) -> bool:
    count = plain = tiny = odd_tiny = everyday = profane = hostile = hindi = part = length = 0
    while part < len(word):
        length = parts.ends[part] - part
        rarity = rarity_of(lexicon, word[part : part + length])
        count, plain = count + 1, plain + is_plain_word(rarity, length)
        tiny, odd_tiny = tiny + (length < 3), odd_tiny + (length < 3 and rarity > _TINY_WORD)
        rude = is_profane(lexicon, word[part : part + length])
        profane += rude
        hostile += is_hostile(lexicon, word[part : part + length])
        hindi += is_hindi(lexicon, word[part : part + length])
        everyday += rarity < _EVERYDAY and length > 2 and not rude
        everyday += part > 0 and is_capital(word[part]) and not is_capital(word[part - 1])
        part += length
    if likely and count > 2:
        return 2 * plain > count
    # Nothing rude is cut out of what may be a name, such as Penistone, or a word, such as coonhound or idiota.
    titled = is_capital(word[0]) and not is_capital(word[len(word) - 1])
    may_be_name = profane and not everyday and (titled or (count == 2 and hostile < 2 and not likely))
    many_syllables = count > 2 and len(word) > 8 and (profane or code_of(word[0]) > 127)
    may_be_word = not (likely or many_syllables) and (
        length == 1 or odd_tiny or (tiny and count > 2 and len(word) < 10)
    )
    # Nor is banayenge two words: most Hinglish that the lexicon lacks is a known stem with a known ending.
    may_be_inflected = count == 2 and hindi > 0 and code_of(word[parts.ends[0]]) in _VOWELS and not (likely or profane)
    return plain == count and not (may_be_name or may_be_word or may_be_inflected)


@routine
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

"""Matchers for the kinds of token. Each takes a text and a position, and returns where its match ends.

They do the work of regular expressions, which would cost more than the rest of the text pipeline together.
"""

from postwarden.models.arrays import Chars
from postwarden.models.jit import helper
from postwarden.models.text.alphabet import LETTER, class_of, code_of, is_alphanumeric, is_capital

LONGEST_WORD = 32
_ASIAN_SCRIPTS = 0x900  # From Devanagari on. A word ends where they begin, as some of them leave no spaces.


def _codes(text: str) -> tuple[int, ...]:
    return tuple(map(ord, text))


_HTTP, _HTTPS, _WWW, _HEART = _codes("http://"), _codes("https://"), _codes("www."), _codes("<3")
_EYES, _NOSES, _MOUTHS = _codes(":;="), _codes("-'"), _codes(")(][dpo/\\|*")
_INSIDE_WORDS = _codes("'*@$")  # don't, f**k, b@stard, a$$hole
_OUTSIDE_LINKS = _codes(',;!*|"<>(){}[]')  # Words after one of these are read, not taken for part of the link.
_SPACE, _AT, _HASH, _UNDERSCORE = _codes(" @#_")


@helper
def link_end(text: Chars, start: int) -> int:
    end = start
    if _has(text, start, _HTTP) or _has(text, start, _HTTPS) or _has(text, start, _WWW):
        while end < len(text) and _SPACE < code_of(text[end]) < 128 and code_of(text[end]) not in _OUTSIDE_LINKS:
            end += 1
    return end


@helper
def mention_end(text: Chars, start: int) -> int:
    """A name is in one script, so a Hindi word typed straight after a Latin one is read."""
    end = _name_end(text, start) if code_of(text[start]) == _AT else start
    for place in range(start + 2, end):
        if code_of(text[place]) >= 128 > code_of(text[start + 1]):
            return place
    return end


@helper
def hashtag_end(text: Chars, start: int) -> int:
    return _name_end(text, start) if code_of(text[start]) == _HASH else start


@helper
def word_end(text: Chars, start: int) -> int:
    end = start
    for position in range(start, min(start + LONGEST_WORD, len(text))):
        if (code_of(text[position]) >= _ASIAN_SCRIPTS) != (code_of(text[start]) >= _ASIAN_SCRIPTS):
            break
        if is_alphanumeric(text[position]):
            end = position + 1
        elif position == start or code_of(text[position]) not in _INSIDE_WORDS:
            break
    return end


@helper
def symbol_end(text: Chars, start: int) -> int:
    """An emoticon, or else the one symbol."""
    end = start + 1
    if _has(text, start, _HEART):
        end = start + 2
    elif code_of(text[start]) in _EYES:
        mouth = end + 1 if end < len(text) and code_of(text[end]) in _NOSES else end
        if mouth < len(text) and code_of(text[mouth]) in _MOUTHS:
            end = mouth + 1
    return start + 1 if end < len(text) and is_alphanumeric(text[end]) else end


@helper
def hashtag_run_end(name: Chars, start: int) -> int:
    """Up to the next break that the writer marked: You|Are, GOP|Debate, Trump|2020, no|_|way."""
    for end in range(start + 1, len(name)):
        previous, current = name[end - 1], name[end]
        if class_of(previous) != class_of(current):
            return end
        following = name[end + 1] if end + 1 < len(name) else current
        opens_word = class_of(following) == LETTER and not is_capital(following)
        if is_capital(current) and (not is_capital(previous) or opens_word):
            return end
    return len(name)


@helper
def _name_end(text: Chars, sign: int) -> int:
    end = sign + 1
    while end < len(text) and (is_alphanumeric(text[end]) or code_of(text[end]) == _UNDERSCORE):
        end += 1
    return end if end > sign + 1 else sign


@helper
def _has(text: Chars, start: int, codes: tuple[int, ...]) -> bool:
    if start + len(codes) > len(text):
        return False
    for offset in range(len(codes)):  # noqa: SIM110 (numba has no generator expressions)
        if code_of(text[start + offset]) != codes[offset]:
            return False
    return True

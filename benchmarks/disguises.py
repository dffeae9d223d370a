"""Ways of spelling a post so that a filter misses it. They share no table with the code that undoes them."""

import re
import unicodedata
from collections.abc import Callable
from random import Random

type Disguise = Callable[[str, Random], str]
_WORD = re.compile(r"(?<![@#&\w/\u0900-\u0963])(?!URL\b|https?:)[A-Za-z\u0900-\u0963]+")
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_LEET = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "5$", "t": "7"}
_LOOKALIKES = dict(
    zip("aceijopsxyACEHIKMOPTX", ["аα", "с", "е", "іι", "ј", "оο", "рρ", "ѕ", "х", "у", *"АСЕНІКМОРТХ"], strict=True)
)
_STYLES = (
    "FULLWIDTH LATIN SMALL LETTER",
    "MATHEMATICAL BOLD SMALL",
    "MATHEMATICAL BOLD FRAKTUR SMALL",
    "CIRCLED LATIN SMALL LETTER",
    "NEGATIVE SQUARED LATIN CAPITAL LETTER",
    "PARENTHESIZED LATIN SMALL LETTER",
)


def _words(change: Disguise, shortest: int = 1) -> Disguise:
    return lambda text, random: _WORD.sub(lambda w: change(w[0], random) if len(w[0]) >= shortest else w[0], text)


def _letters(options: dict[str, str], share: float) -> Disguise:
    return lambda word, random: "".join(
        random.choice(options[letter]) if letter in options and random.random() < share else letter for letter in word
    )


def _styled(text: str, random: Random) -> str:
    style = random.choice(_STYLES)
    table = {ord(letter): unicodedata.lookup(f"{style} {letter.upper()}") for letter in _LATIN}
    return _words(lambda word, _: word.lower().translate(table))(text, random)


def _stretched(word: str, random: Random) -> str:
    place = random.randrange(len(word))
    return word[:place] + word[place] * random.randint(2, 6) + word[place:]


def _joined_pairs(text: str, random: Random) -> str:
    return re.sub(r"(?<!\S)([^\s@#]+) ([^\s@#]+)", r"\1\2", text)


DISGUISES: dict[str, Disguise] = {
    "Leetspeak, some letters": _words(_letters(_LEET, 0.5), shortest=4),
    "Leetspeak, every letter": _words(_letters({letter: signs[0] for letter, signs in _LEET.items()}, 1)),
    "Spaced letters": _words(lambda word, _: " ".join(word), shortest=4),
    "Dotted letters": _words(lambda word, random: random.choice(".-_").join(word)),
    "Zero-width characters": _words(lambda word, random: random.choice("\u200b\u200c\u200d\u2060\u00ad").join(word)),
    "Look-alike letters": _words(_letters(_LOOKALIKES, 0.6)),
    "Styled letters": _styled,
    "Stretched words": _words(_stretched, shortest=3),
    "Joined pairs of words": _joined_pairs,
    "No spaces": lambda text, _: re.sub(r"(?<=\S) (?=[^\s@#])", "", re.sub(r"([@#]\S+|URL) ", r"\1  ", text)),
}

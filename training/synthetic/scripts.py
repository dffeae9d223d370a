"""Rewrite Hindi in its other script, word by word, with the spellings that people used in the data."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from random import Random

_WORD = re.compile(r"(?<![@#\w])(?:[a-z]+|[\u0900-\u0963]+)", re.IGNORECASE)
_VOWEL_NAME = re.compile(r"DEVANAGARI (?:LETTER|VOWEL SIGN) (?:CANDRA |SHORT )?(A|AA|I|II|U|UU|E|AI|O|AU)$")
_OTHER_SOUNDS = {"च": "ch", "छ": "ch", "ं": "n", "ँ": "n", "ञ": "n", "ङ": "n", "ृ": "ri", "ऋ": "ri", "्": "", "़": ""}
# What is left of a word once the differences between two people's spellings of it are gone.
_SAME_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        ("ee", "i"), ("oo", "u"), ("ai|ei|ey", "e"), ("au|ou", "o"), ("w", "v"), ("ph", "f"), ("z", "j"), ("q", "k"),
        ("c?(ch)+h?", "ch"), ("sh", "s"),
        (r"(.)\1+", r"\1"), (r"(?<=.)a(?=.)", ""), (r"(?<=..[eio])n$", ""),
    )
]  # fmt: skip
_LEAST_REWRITTEN = 0.7  # Of a text's words.
_MOST_SPELLINGS = 3


class Transliterator:
    def __init__(self, texts: Iterable[str]) -> None:
        self._spellings: dict[tuple[str, bool], list[tuple[str, int]]] = defaultdict(list)
        for word, count in Counter(word.lower() for text in texts for word in _WORD.findall(text)).most_common():
            if len(alike := self._spellings[_sound(word), word.isascii()]) < _MOST_SPELLINGS:
                alike.append((word, count**2))

    def __call__(self, text: str, random: Random) -> str | None:
        rewritten = 0

        def other_script(word: re.Match[str]) -> str:
            nonlocal rewritten
            if not (alike := self._spellings.get((_sound(word[0].lower()), not word[0].isascii()))):
                return word[0]
            rewritten += 1
            return random.choices([spelling for spelling, _ in alike], [weight for _, weight in alike])[0]

        text, words = _WORD.subn(other_script, text)
        return text if rewritten > _LEAST_REWRITTEN * words else None


@cache
def _sound(word: str) -> str:
    sound = word if word.isascii() else _spoken(word)
    for spelling, same in _SAME_SOUNDS:
        sound = spelling.sub(same, sound)
    return sound


def _spoken(word: str) -> str:
    """From Unicode's names for the letters. A consonant's own a is left out, as it will be in any case."""
    sounds = []
    for letter in unicodedata.normalize("NFD", word):
        name = unicodedata.name(letter, "")
        if letter in _OTHER_SOUNDS:
            sounds.append(_OTHER_SOUNDS[letter])
        elif vowel := _VOWEL_NAME.match(name):
            sounds.append(vowel[1].lower())
        elif "LETTER" in name:
            sounds.append(name.split()[-1].lower().removesuffix("a"))
    return "".join(sounds)

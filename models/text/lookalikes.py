"""The plain letter that a styled or borrowed one passes for, by Unicode's names and its table of confusables."""

import re
import unicodedata

# ᴀ, ł, 🅰, ⒜ and their like. Most have no decomposition.
_STYLED = re.compile(
    r"LATIN (?:SMALL |(CAPITAL) )?LETTER (?:SMALL CAPITAL |OPEN |DOTLESS |SCRIPT )?([A-Z])(?: WITH .*)?$"
)
# Unicode likens к, м and ε to Latin letters that are as rare, and goes no further.
_RARE_LATIN = {"ĸ": "k", "ʍ": "m", "ꞓ": "e", "ß": "b", "ƅ": "b", "ᴎ": "n", "ᴙ": "r", "π": "n", "ꭓ": "x", "ꞷ": "w"}


def plain_letter(character: str) -> str:
    """The character itself, unless it passes for one of A to Z. Devanagari never does."""
    name = unicodedata.name(character, "")
    if character.isascii() or character == "ß" or name.startswith("DEVANAGARI"):
        return character
    if letter := _by_name(character):
        return letter
    if character.isalpha() and not unicodedata.decomposition(character):
        from confusable_homoglyphs.confusables import confusables_data  # A megabyte that most streams never need.

        for twin in confusables_data.get(character, ()):
            letters = "".join(filter(str.isalpha, twin["c"]))  # Without its accents.
            if len(letters) == 1 and (letter := _RARE_LATIN.get(letters) or _by_name(letters)):
                # The table has one entry for l and I.
                return "I" if letter == "l" and character.isupper() else letter
    return character


def _by_name(character: str) -> str | None:
    if styled := _STYLED.search(unicodedata.name(character, "")):
        return styled[2] if styled[1] else styled[2].lower()
    return None

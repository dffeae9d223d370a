"""Cut a post into the pieces that are translated one by one, as a model given several sentences drops some."""

import re
from collections.abc import Callable

_ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "vs", r"e\.g", r"i\.e", "[A-HJ-Z]")
_NO_ABBREVIATION = "".join(rf"(?<!\b{each}\.)" for each in _ABBREVIATIONS)
_STOP = "[.!?…।॥]"
_BETWEEN_SENTENCES = re.compile(rf"(?:(?<={_STOP}){_NO_ABBREVIATION}|(?<={_STOP}[\"”’')\]])) |(?<=[。！？])")


def split_sentences(text: str) -> list[str]:
    """A line break ends a sentence too."""
    lines = (" ".join(line.split()) for line in text.splitlines())
    return [sentence for line in lines for part in _BETWEEN_SENTENCES.split(line) if (sentence := part.strip())]


def split_to_fit(sentence: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve a sentence that runs on: at a comma if one is near the middle, else at a space, else anywhere."""
    if len(sentence) < 2 or fits(sentence):
        return [sentence]
    middle = len(sentence) // 2
    commas = [gap.end() for gap in re.finditer("[,;:] ", sentence) if abs(gap.end() - middle) < middle / 2]
    spaces = [gap.end() for gap in re.finditer(" ", sentence)]
    cut = min(commas or spaces or [middle], key=lambda place: abs(place - middle))
    return [*split_to_fit(sentence[:cut].rstrip(), fits), *split_to_fit(sentence[cut:], fits)]


def peel(sentence: str) -> tuple[str, str, str]:
    """The mentions before a sentence, its words, and the mentions, tags, links and emoji after it.

    Only the words go to a model, which would garble or drop the rest.
    """
    words = sentence.split()
    start, end = 0, len(words)
    while end and (words[end - 1].startswith(("@", "#", "http://", "https://")) or _is_symbols(words[end - 1])):
        end -= 1
    while start < end and words[start].startswith("@"):
        start += 1
    return " ".join(words[:start]), " ".join(words[start:end]), " ".join(words[end:])


def _is_symbols(word: str) -> bool:
    return not any(map(str.isalnum, word))

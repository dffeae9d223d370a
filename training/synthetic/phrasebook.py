"""Sentences generated from a phrasebook: TOML patterns, whose section is their label.

In a pattern, `(a|b|)` is a choice and `{name}` is an entry of `[slots]` or a form of one of the `[groups]`.
"""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

_CHOICE, _SLOT = re.compile(r"\(([^()]*\|[^()]*)\)"), re.compile(r"\{(\w+)\}")
_WORD = re.compile(r"[a-z]{4,}|[\u0900-\u0963]{4,}")
_BEFORE_PUNCTUATION, _ARTICLE = re.compile(r" (?=[,.!?।])"), re.compile(r"\b([Aa])/an (?=(\w))")


class Sentence(NamedTuple):
    text: str
    group: str | None  # The one that it names.


@dataclass(frozen=True)
class Phrasebook:
    language: str
    groups: dict[str, dict[str, list[str]]]  # For each group and form: its wordings.
    slots: dict[str, list[str]]
    patterns: dict[str, dict[str, list[str]]]  # For each label and kind.

    def words(self) -> set[str]:
        lists = [self.slots, *self.groups.values(), *self.patterns.values()]
        wordings = [wording for named in lists for wordings in named.values() for wording in wordings]
        return set(_WORD.findall(_SLOT.sub(" ", " ".join(wordings)).lower()))

    def sentence(self, pattern: str, random: Random, group: str | None = None) -> Sentence:
        """All of a sentence's group forms are of one group."""
        group = group or random.choice(list(self.groups))
        words, used = self.slots | self.groups[group], set()

        def fill(slot: re.Match[str]) -> str:
            used.add(slot[1])
            return random.choice(words[slot[1]])

        text, before = pattern, ""
        while text != before:
            before = text
            text = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), text)
            text = _SLOT.sub(fill, text) if text == before else text
        text = _BEFORE_PUNCTUATION.sub("", " ".join(text.split()))
        text = _ARTICLE.sub(lambda article: article[1] + ("n " if article[2].lower() in "aeiou" else " "), text)
        return Sentence(text, group if used & self.groups[group].keys() else None)


def read_phrasebook(*paths: Path) -> Phrasebook:
    """From one file, or from several that share their sections out."""
    files = [tomllib.loads(path.read_text("utf-8-sig")) for path in paths]
    (language,) = {file.pop("language") for file in files if "language" in file}
    sections: dict[str, dict[str, Any]] = defaultdict(dict)
    for file in files:
        for name, section in file.items():
            if repeated := sections[name].keys() & section.keys():
                raise ValueError(f"two files define {name}.{min(repeated)}")
            sections[name] |= section
    return Phrasebook(language, sections.pop("groups"), sections.pop("slots", {}), dict(sections))

"""Real posts with another group's name in them, under the same labels: which group is named should not matter."""

import re
from collections.abc import Iterable
from random import Random

import numpy as np

from postwarden.models.text.lexicon import PROFANITY, VALENCE, Lexicon
from postwarden.models.text.tokens import tokenise
from postwarden.training.rows import Rows
from postwarden.training.synthetic.phrasebook import Phrasebook

_PLURALS = ("people", "oblique")  # The adjectives are too often something else: black, old, straight.
_MOST_WORDS = 25
_DEVANAGARI = re.compile("[\u0900-\u097f]")
# Words for people, before which a group's adjective can stand.
_PEOPLE = (
    "people folks friends friend family families kids children guys guy man woman lady ladies girl boy couple fans "
    "community students student artist artists neighbour neighbor parents mom dad brother sister team person "
    "log logo logon dost doston bhai bhaiyo behen bacche bachche samaj parivar janta "
    "लोग लोगों लोगो दोस्त दोस्तों भाई भाइयों बहन बहनों बच्चे बच्चों समाज परिवार जनता"
)


def with_groups_swapped(rows: Rows, book: Phrasebook, random: Random) -> Rows:
    form_of = {
        wording.lower(): form for forms in book.groups.values() for form in _PLURALS for wording in forms.get(form, ())
    }
    named, groups = _any_of(form_of), list(book.groups.values())

    def swap(text: str) -> str | None:
        group = random.choice(groups)
        swapped, count = named.subn(lambda old: random.choice(group[form_of.get(old[0].lower(), "people")]), text, 1)
        return swapped if count else None

    return rows.rewritten(swap)


def with_groups_added(calm: Rows, book: Phrasebook, random: Random) -> Rows:
    """For harmless rows with no hostile word, as "I hate people" would not stay harmless.

    Where no word for people offers a place, the name goes anywhere. That is bad grammar, but no attack.
    """
    people, groups = _any_of(_PEOPLE.split()), list(book.groups.values())
    in_latin = groups[0]["people"][0].isascii()

    def add(text: str) -> str | None:
        group, words = random.choice(groups), text.split(" ")
        if in_latin == bool(_DEVANAGARI.search(text)) or len(words) > _MOST_WORDS:
            return None
        added, count = people.subn(lambda noun: f"{random.choice(group['adjective'])} {noun[0]}", text, 1)
        words.insert(random.randrange(len(words) + 1), random.choice(random.choice(list(group.values()))))
        return added if count else " ".join(words)

    return calm.rewritten(add)


def without_hostile_words(rows: Rows, lexicon: Lexicon) -> Rows:
    tokens = tokenise(rows.texts, lexicon)
    hostile = (tokens.traits[:, VALENCE] < -1) | (tokens.traits[:, PROFANITY] > 0)
    return rows.take(np.setdiff1d(np.arange(len(rows.texts)), tokens.post_of_each()[hostile[tokens.ids]]))


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))
    return re.compile(rf"(?<![^\s])(?:{longest_first})(?![^\s.,!?।])", re.IGNORECASE)

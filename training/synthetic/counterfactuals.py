"""Real posts with another group's name in them, under the same labels: which group is named should not matter."""

import re
from collections.abc import Iterable
from random import Random

import numpy as np

from models.text.lexicon import PROFANITY, VALENCE, Lexicon
from models.text.tokens import tokenise
from training.rows import Rows
from training.synthetic.phrasebook import Phrasebook

_PLURALS = ("people", "oblique")  # The adjectives are too often something else: black, old, straight.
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


def with_groups_added(rows: Rows, book: Phrasebook, lexicon: Lexicon, random: Random) -> Rows:
    """Only harmless posts with no negative word: "I hate people" would not stay harmless."""
    people, groups = _any_of(_PEOPLE.split()), list(book.groups.values())

    def add(text: str) -> str | None:
        adjective = random.choice(random.choice(groups)["adjective"])
        added, count = people.subn(lambda noun: f"{adjective} {noun[0]}", text, 1)
        return added if count and (adjective.isascii() == people.findall(text)[0].isascii()) else None

    return without_hostile_words(rows.harmless().rewritten(add), lexicon)


def without_hostile_words(rows: Rows, lexicon: Lexicon) -> Rows:
    tokens = tokenise(rows.texts, lexicon)
    hostile = (tokens.traits[:, VALENCE] < -1) | (tokens.traits[:, PROFANITY] > 0)
    return rows.take(np.setdiff1d(np.arange(len(rows.texts)), tokens.post_of_each()[hostile[tokens.ids]]))


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))
    return re.compile(rf"(?<![^\s])(?:{longest_first})(?![^\s.,!?।])", re.IGNORECASE)

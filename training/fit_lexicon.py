"""Build the lexicon: count words, and note their sentiment, profanity and role."""

from itertools import product
from pathlib import Path

import numpy as np
from vaderSentiment.vaderSentiment import NEGATE, SentimentIntensityAnalyzer

from postwarden.models.arrays import Floats, Hashes
from postwarden.models.text.lexicon import (
    HINDI,
    PROFANITY,
    RARITY,
    ROLE,
    ROLES,
    TRAITS,
    VALENCE,
    Lexicon,
    build_lexicon,
    empty_lexicon,
)
from postwarden.models.text.scan import WORD
from postwarden.models.text.tokens import tokenise
from postwarden.models.text.words import LINK_WORD, MENTION_WORD, SPAN_KIND
from postwarden.training.labelled import read_table
from postwarden.training.recipe import TeacherRecipe
from postwarden.training.sources import TeacherRows
from postwarden.training.synthetic.phrasebook import Phrasebook

_UNCOUNTED_RARITY = 14.5
_LISTED_SEVERITY = 1.5  # For a list that doesn't rate its words.
# The Hindi sets are about Indian politics and films, and hold English posts too. So a word that is
# merely a few times commoner in them, such as a name, says nothing of language.
_TOPIC_ODDS, _STRONGEST_ODDS = 2.0, 4.0
_DEVANAGARI_BLOCK, _HINGLISH_DISCOUNT = 0x900 >> 7, 0.3


def _faces(mouths: str) -> list[str]:
    return ["".join(parts) for parts in product(":;=", ("", "-", "'"), mouths)]


_ROLE_WORDS = {
    "negation": [*NEGATE, "no", "nahi", "nahin", "nhi", "nai", "na", "mat", "नहीं", "नही", "ना", "न", "मत"],
    "second_person": [
        "you",
        "your",
        "you're",
        "yours",
        "yourself",
        "u",
        "ur",
        "youre",
        "tu",
        "tum",
        "tera",
        "teri",
        "tere",
        "tujhe",
        "tumhe",
        "tumhara",
        "tumhari",
        "tumhare",
        "तू",
        "तुम",
        "तेरा",
        "तेरी",
        "तेरे",
        "तुझे",
        "तुम्हें",
        "तुम्हारा",
        "तुम्हारी",
        "तुम्हारे",
    ],
    "happy_face": [*_faces(")]dp*"), "<3", *"😀😁😂😃😄😅😆😉😊😍😘🙂🤗🤣☺❤"],
    "sad_face": [*_faces("(["), *"😞😟😠😡😢😭😤😩😫🙁☹🤬💔"],
    "neutral_face": [*_faces("o/\\|"), *"😐😑😒😕😶🙄🤔"],
    "exclamation": ["!"],
    "question": ["?"],
    "full_stop": [".", "।"],
    "quote": ['"', "'"],
    "asterisk": ["*"],
    "mention": [MENTION_WORD],
    "link": [LINK_WORD],
    "hashtag": ["#"],
}


def fit_lexicon(teacher: TeacherRows, books: list[Phrasebook], data: Path, recipe: TeacherRecipe) -> Lexicon:
    roles = {word: ROLES.index(role) for role, words in _ROLE_WORDS.items() for word in words}
    columns = _counted(teacher, recipe.rarest_word) | {
        VALENCE: _listed(_valences()),
        PROFANITY: _listed(_severities(data, recipe)),
        ROLE: _listed(roles),
    }
    # Known to be words, so that cockatoo and hoedown are not taken for words run together.
    uncounted, _ = _listed(dict.fromkeys(sorted(set().union(*(book.words() for book in books))), 0))
    hashes = np.unique(np.concatenate([uncounted, *(words for words, _ in columns.values())]))
    traits = np.zeros((len(hashes), TRAITS), np.float16)
    traits[np.searchsorted(hashes, uncounted), RARITY] = _UNCOUNTED_RARITY
    for column, (words, values) in columns.items():
        traits[np.searchsorted(hashes, words), column] = values
    return build_lexicon(hashes, traits.astype(np.float32))


def _counted(teacher: TeacherRows, rarest: int) -> dict[int, tuple[Hashes, Floats]]:
    real = np.flatnonzero(teacher.real)
    tokens = tokenise([teacher.texts[row] for row in real], empty_lexicon())
    in_hindi = teacher.hindi[real][tokens.post_of_each()]
    # Hashtags don't count, or the run-together words in them would pass for words.
    typed = tokens.shapes[:, SPAN_KIND] == WORD
    english, hindi = (
        np.bincount(tokens.ids[typed & side], minlength=len(tokens.traits)) for side in (~in_hindi, in_hindi)
    )
    counts, hindi_share = english + hindi, (hindi.sum() + 1) / (typed.sum() + 2)
    odds = np.log((hindi / hindi_share + 1) / (english / (1 - hindi_share) + 1))
    evidence = np.where(odds > 0, np.maximum(odds - _TOPIC_ODDS, 0), odds).clip(-_STRONGEST_ODDS / 4, _STRONGEST_ODDS)
    devanagari = tokens.words.codes[tokens.words.bounds[:-1]] >> 7 == _DEVANAGARI_BLOCK
    shares = [part / max(part.sum(), 1) for part in (english, counts * devanagari, hindi * ~devanagari)]
    # Hinglish's short words would otherwise make a cheap reading of any name.
    rarities = -np.log(np.max([shares[0], shares[1], shares[2] * _HINGLISH_DISCOUNT], axis=0).clip(1e-9, 0.5))
    common, hashes = counts >= rarest, tokens.words.hashes
    return {RARITY: (hashes[common], rarities[common]), HINDI: (hashes[common], evidence[common])}


def _listed(values: dict[str, float] | dict[str, int]) -> tuple[Hashes, Floats]:
    """The entries that the tokeniser reads as one word."""
    tokens = tokenise(list(values), empty_lexicon())
    single = tokens.lengths == 1
    hashes = tokens.words.hashes[tokens.ids[tokens.starts[single]]]
    return hashes, np.array(list(values.values()), np.float32)[tokens.posts[single]]


def _valences() -> dict[str, float]:
    vader = SentimentIntensityAnalyzer()
    by_description = {
        emoji: float(np.clip(sum(vader.lexicon.get(word, 0) for word in description.split()), -4, 4))
        for emoji, description in vader.emojis.items()
    }
    return {word: valence for word, valence in (by_description | vader.lexicon).items() if valence}


def _severities(data: Path, recipe: TeacherRecipe) -> dict[str, float]:
    listed = [word for file in recipe.profanity_lists for word in (data / file).read_text("utf-8-sig").splitlines()]
    rated = {row["text"]: float(row["severity_rating"]) for row in read_table(data / recipe.profanity_ratings)}
    # "@55" would be read as a mention, and make every mention rude.
    severities = dict.fromkeys(listed, _LISTED_SEVERITY) | rated
    return {word: severity for word, severity in severities.items() if not word.startswith("@") and not word.isdigit()}

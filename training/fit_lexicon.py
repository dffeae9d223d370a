"""Build the lexicon: count words, and note their sentiment, profanity and role."""

from itertools import product
from pathlib import Path

import numpy as np
from vaderSentiment.vaderSentiment import NEGATE, SentimentIntensityAnalyzer

from models.arrays import Floats, Hashes
from models.text.lexicon import (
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
from models.text.scan import WORD
from models.text.tokens import tokenise
from models.text.words import LINK_WORD, MENTION_WORD, SPAN_KIND
from training.labelled import read_table
from training.recipe import DataRecipe
from training.sources import TeacherRows

_LISTED_SEVERITY = 1.5  # For a list that doesn't rate its words.
# The Hindi sets are about Indian politics and films, and hold English posts too. So a word that is
# merely a few times commoner in them, such as a name, says nothing of language.
_TOPIC_ODDS, _STRONGEST_ODDS = 2.0, 4.0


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


def fit_lexicon(teacher: TeacherRows, data: Path, recipe: DataRecipe) -> Lexicon:
    roles = {word: ROLES.index(role) for role, words in _ROLE_WORDS.items() for word in words}
    columns = _counted(teacher, recipe.rarest_word) | {
        VALENCE: _listed(_valences()),
        PROFANITY: _listed(_severities(data, recipe)),
        ROLE: _listed(roles),
    }
    hashes = np.unique(np.concatenate([words for words, _ in columns.values()]))
    traits = np.zeros((len(hashes), TRAITS), np.float16)
    for column, (words, values) in columns.items():
        traits[np.searchsorted(hashes, words), column] = values
    return build_lexicon(hashes, traits.astype(np.float32))


def _counted(teacher: TeacherRows, rarest: int) -> dict[int, tuple[Hashes, Floats]]:
    real = np.flatnonzero(teacher.real)
    tokens = tokenise([teacher.texts[row] for row in real], empty_lexicon())
    is_hindi = np.array(teacher.hindi)[real][tokens.posts]
    in_hindi = is_hindi[np.searchsorted(tokens.starts, np.arange(len(tokens.ids)), side="right") - 1]
    # Hashtags don't count, or the run-together words in them would pass for words.
    typed = tokens.shapes[:, SPAN_KIND] == WORD
    english, hindi = (
        np.bincount(tokens.ids[typed & side], minlength=len(tokens.traits)) for side in (~in_hindi, in_hindi)
    )
    counts, hindi_share = english + hindi, (hindi.sum() + 1) / (typed.sum() + 2)
    odds = np.log((hindi / hindi_share + 1) / (english / (1 - hindi_share) + 1))
    evidence = np.where(odds > 0, np.maximum(odds - _TOPIC_ODDS, 0), odds).clip(-_STRONGEST_ODDS / 4, _STRONGEST_ODDS)
    common = counts >= rarest
    hashes = tokens.words.hashes
    return {RARITY: (hashes[common], -np.log(counts[common] / counts.sum())), HINDI: (hashes[common], evidence[common])}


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


def _severities(data: Path, recipe: DataRecipe) -> dict[str, float]:
    listed = [word for file in recipe.profanity_lists for word in (data / file).read_text("utf-8-sig").splitlines()]
    rated = {row["text"]: float(row["severity_rating"]) for row in read_table(data / recipe.profanity_ratings)}
    # "@55" would be read as a mention, and make every mention rude.
    severities = dict.fromkeys(listed, _LISTED_SEVERITY) | rated
    return {word: severity for word, severity in severities.items() if not word.startswith("@") and not word.isdigit()}

"""What is known about each word, looked up by the word's hash."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Bytes, Chars, Floats, Hashes, Ints
from postwarden.models.jit import helper, kernel
from postwarden.models.text.hashing import bucket_of, hash_of

# Columns of a word's traits. An unknown word has zeros.
RARITY = 0  # Minus the log of its share of the words, in the language and script that use it most. Zero if unknown.
HINDI = 1  # The log odds that it comes from a Hindi post and not an English one.
VALENCE = 2  # Sentiment, from -4 to 4.
PROFANITY = 3  # Severity, from 0 to 3.
ROLE = 4  # An index into ROLES.
BLAME = 5  # How often people marked it as the toxic part of a post.
TRAITS = 6

HINDI_WORD = 1.0  # Of the HINDI trait.
_ADDED_RARITY = 11.0
UNKNOWN = 99.0  # In place of a rarity.
# Nearly any two or three letters are some rare word, so a short word has to be a commoner one.
_RAREST_OF_NO_LETTERS, _RARITY_A_LETTER = 4.5, 2.0
_SHORTEST_HOSTILE = 4
_OFTEN_BLAMED = 0.3

ROLES = (
    "none",
    "negation",
    "second_person",
    "happy_face",
    "sad_face",
    "neutral_face",
    "exclamation",
    "question",
    "full_stop",
    "quote",
    "asterisk",
    "mention",
    "link",
    "hashtag",
)


class Lexicon(NamedTuple):
    """An open-addressed hash table. Row 0 stands for every unknown word."""

    sieve: Bytes  # A bit is set for each word. It stays in cache, and turns away most that are unknown.
    slots: Ints
    hashes: Hashes
    traits: Floats
    splits_mentions: bool  # Into words, as hashtags are.


def build_lexicon(hashes: Hashes, traits: Floats, splits_mentions: bool = False) -> Lexicon:
    hashes = np.concatenate([np.zeros(1, np.uint64), hashes])
    traits = np.concatenate([np.zeros((1, TRAITS)), traits], dtype=np.float32)
    return Lexicon(*_place(hashes), hashes, traits, splits_mentions)


def empty_lexicon() -> Lexicon:
    return build_lexicon(np.zeros(0, np.uint64), np.zeros((0, TRAITS), np.float32))


def with_trait(lexicon: Lexicon, column: int, hashes: Hashes, values: Floats) -> Lexicon:
    every = np.union1d(lexicon.hashes[1:], hashes)
    traits = traits_of(lexicon, every)
    traits[np.searchsorted(every, hashes), column] = values
    return build_lexicon(every, traits, lexicon.splits_mentions)


def with_words(lexicon: Lexicon, hashes: Hashes) -> Lexicon:
    """Those of them that are rare or unknown become ordinary words."""
    rarities = traits_of(lexicon, hashes)[:, RARITY]
    return with_trait(lexicon, RARITY, hashes, np.where(rarities > 0, rarities, UNKNOWN).clip(max=_ADDED_RARITY))


def are_rude(traits: Floats) -> NDArray[np.bool_]:
    """For each word: whether it is profane, or often marked as toxic."""
    return (traits[:, PROFANITY] > 0) | (traits[:, BLAME] > _OFTEN_BLAMED)


@helper
def row_of(lexicon: Lexicon, word_hash: np.uint64) -> int:
    bit = bucket_of(word_hash, 8 * len(lexicon.sieve))
    if not lexicon.sieve[bit >> 3] >> (bit & 7) & 1:
        return 0
    slot = bucket_of(word_hash, len(lexicon.slots) - len(lexicon.hashes))
    while lexicon.slots[slot] and lexicon.hashes[lexicon.slots[slot]] != word_hash:
        slot += 1
    return lexicon.slots[slot]  # type: ignore[no-any-return]


@helper
def rarity_of(lexicon: Lexicon, word: Chars) -> float:
    rarity: float = lexicon.traits[row_of(lexicon, hash_of(word)), RARITY]
    return rarity if rarity else UNKNOWN


@helper
def is_profane(lexicon: Lexicon, word: Chars) -> bool:
    return bool(lexicon.traits[row_of(lexicon, hash_of(word)), PROFANITY] > 0)


@helper
def is_hindi(lexicon: Lexicon, word: Chars) -> bool:
    return bool(lexicon.traits[row_of(lexicon, hash_of(word)), HINDI] > HINDI_WORD)


@helper
def is_hostile(lexicon: Lexicon, word: Chars) -> bool:
    row = row_of(lexicon, hash_of(word))
    return len(word) >= _SHORTEST_HOSTILE and (lexicon.traits[row, PROFANITY] > 0 or lexicon.traits[row, VALENCE] < 0)


@helper
def is_plain_word(rarity: float, length: int) -> bool:
    return 0 < rarity < min(_RAREST_OF_NO_LETTERS + _RARITY_A_LETTER * length, UNKNOWN)


@kernel
def traits_of(lexicon: Lexicon, hashes: Hashes) -> Floats:
    traits = np.empty((len(hashes), TRAITS), np.float32)
    for word, word_hash in enumerate(hashes):
        row = row_of(lexicon, word_hash)
        for trait in range(TRAITS):
            traits[word, trait] = lexicon.traits[row, trait]
    return traits


@kernel
def _place(hashes: Hashes) -> tuple[Bytes, Ints]:
    # The last quarter is no word's first choice, so a probe never has to wrap round.
    sieve, slots = np.zeros(3 * len(hashes), np.uint8), np.zeros(4 * len(hashes), np.int32)
    for row in range(1, len(hashes)):
        bit = bucket_of(hashes[row], 8 * len(sieve))
        sieve[bit >> 3] |= 1 << (bit & 7)
        slot = bucket_of(hashes[row], 3 * len(hashes))
        while slots[slot]:
            slot += 1
        slots[slot] = row
    return sieve, slots

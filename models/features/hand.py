"""Hand-picked features of a passage: emoticons, capitals, punctuation, negation and sentiment."""

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.jit import helper, kernel
from postwarden.models.text.lexicon import HINDI, PROFANITY, RARITY, ROLE, ROLES, VALENCE
from postwarden.models.text.scan import SIGN, WORD
from postwarden.models.text.tokens import Tokens
from postwarden.models.text.words import CAPITALS, LENGTH, SPAN_KIND

_MEASURES = (
    "log_characters",
    "capital_share",
    "shouted_share",
    "symbol_share",
    "unknown_share",
    "hindi_evidence",
    "positive",
    "negative",
    "polarity",
    "profanity",
    "worst_profanity",
)
FEATURES = _MEASURES + tuple(f"{role}_count" for role in ROLES)
HINDI_EVIDENCE = FEATURES.index("hindi_evidence")

_FIRST_COUNT, _WIDTH = len(_MEASURES), len(FEATURES)
_NEGATION = ROLES.index("negation")
_NEGATION_REACH, _NEGATED = 3, -0.74  # VADER's values (Hutto and Gilbert 2014), as is the 15 below.
_DEVANAGARI, _DEVANAGARI_END, _DEVANAGARI_EVIDENCE = 0x900, 0x980, 4.0


@kernel
def hand_features(tokens: Tokens) -> Floats:
    """One row for each passage, with the columns of FEATURES."""
    features = np.zeros((len(tokens.starts), _WIDTH), np.float32)
    for passage, start in enumerate(tokens.starts):
        _measure(tokens, start, tokens.lengths[passage], features[passage])
    return features


@helper
def _measure(tokens: Tokens, start: int, length: int, row: Floats) -> None:
    characters = capitals = shouted = symbols = unknown = 0
    hindi = positive = negative = profanity = worst = 0.0
    negated_until = -1
    for token in range(start, start + length):
        word, shape = tokens.ids[token], tokens.shapes[token]
        traits = tokens.traits[word]
        characters += shape[LENGTH]
        capitals += shape[CAPITALS]
        shouted += shape[SPAN_KIND] == WORD and shape[CAPITALS] == shape[LENGTH] > 2
        symbols += shape[SPAN_KIND] == SIGN
        unknown += shape[SPAN_KIND] == WORD and traits[RARITY] == 0
        if _DEVANAGARI <= tokens.words.codes[tokens.words.bounds[word]] < _DEVANAGARI_END:
            hindi += _DEVANAGARI_EVIDENCE
        else:
            hindi += traits[HINDI]
        valence = traits[VALENCE] * (_NEGATED if token <= negated_until else 1)
        positive, negative = positive + max(valence, 0), negative - min(valence, 0)
        profanity, worst = profanity + traits[PROFANITY], max(worst, traits[PROFANITY])
        if traits[ROLE] == _NEGATION:
            negated_until = token + _NEGATION_REACH
        row[_FIRST_COUNT + int(traits[ROLE])] += 1

    measures = (
        np.log(characters),
        capitals / characters,
        shouted / length,
        symbols / length,
        unknown / length,
        hindi / length,
        np.sqrt(positive),
        np.sqrt(negative),
        (positive - negative) / np.sqrt((positive - negative) ** 2 + 15),
        np.sqrt(profanity),
        worst,
    )
    for column, measure in enumerate(measures):
        row[column] = measure
    for column in range(_FIRST_COUNT, _WIDTH):
        row[column] = np.sqrt(row[column])

"""Risch and Krestel's 35 hand features: 25 emoticons and 10 measures. The paper names only some of each."""

import re

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.features.hand import FEATURES as HAND_FEATURES
from postwarden.models.features.sentiment import POLARITIES, polarities
from postwarden.models.text.passage_text import typed_tokens
from postwarden.models.text.tokens import Tokens

_HAPPY = (r":'?-?\)", r"=-?\)", r";-?\)", r"[:;=]-?d", r"[:;=]-?p", r"[:=]-?\]", r":-?\*", r"<3", r"\^_*\^")
_SAD = (r":-?\(", r":'\(", r"[;=]-?\(", r"[:=]-?\[", r">:-?\(")
_NEUTRAL = (r"[:=]-?\|", r"[:=]-?[/\\]", r"[:=]-?o", r"-_+-")
_EMOJI = ("[😀😁😃😄😊🙂☺]", "[😂🤣😆😅]", "[😍😘❤]", "[😞😟🙁☹😩😫]", "[😢😭💔]", "[😠😡😤🤬]", "[😐😑😒😕😶🙄🤔]")
_FACES = [re.compile(face) for face in (*_HAPPY, *_SAD, *_NEUTRAL, *_EMOJI)]
_MEASURES = ("words", "upper_to_lower", "exclamations", "questions", "asterisks", *POLARITIES, "negations")
FEATURES = (*(face.pattern for face in _FACES), *_MEASURES)


def risch_krestel_features(tokens: Tokens, hand: Floats) -> Floats:
    """Counts enter by their roots, so that one long post doesn't sway a regression."""
    rows = [_measure(typed) for typed in typed_tokens(tokens)]
    negations = hand[:, HAND_FEATURES.index("negation_count")]
    return np.column_stack([np.array(rows, np.float32).reshape(len(rows), len(FEATURES) - 1), negations])


def _measure(typed: list[str]) -> list[float]:
    text = " ".join(typed)
    upper_to_lower = sum(map(str.isupper, text)) / (sum(map(str.islower, text)) + 1)
    faces = [len(face.findall(text)) for face in _FACES]
    counts = [*faces, sum(token[0].isalnum() for token in typed), upper_to_lower, *map(text.count, "!?*")]
    return [count**0.5 for count in counts] + polarities(typed)

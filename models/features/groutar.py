"""groutar's features: insults, parts of speech, punctuation, sentiment and capitals."""

import re
from collections import Counter

import numpy as np
from textblob.en import parser

from postwarden.models.arrays import Floats, Hashes
from postwarden.models.features.sentiment import POLARITIES, polarities, valence
from postwarden.models.hashtags.space import ABSENT, rows_of
from postwarden.models.text.passage_text import typed_tokens
from postwarden.models.text.tokens import Tokens

_PENN_TAGS = (
    *("CC", "CD", "DT", "EX", "FW", "IN", "JJ", "JJR", "JJS", "LS", "MD", "NN", "NNS", "NNP", "NNPS", "PDT", "POS"),
    *("PRP", "PRP$", "RB", "RBR", "RBS", "RP", "SYM", "TO", "UH", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "WDT"),
    *("WP", "WP$", "WRB"),
)
_ELLIPSIS, _MARKS = re.compile(r"\.{2,}"), re.compile(r"[?!]+")
_PUNCTUATION = ("ellipses", "ellipsis_length", "?", "!", "??", "!!", "?!", "patterns", "longest_pattern")
_WORDS = ("negative_words", "negative_adjectives", "positive_adjectives", "shouted_words", "all_shouted")
FEATURES = (*_PENN_TAGS, *_PUNCTUATION, *POLARITIES, *_WORDS)  # A count for each insult follows.


def groutar_features(tokens: Tokens, insults: Hashes) -> Floats:
    features = np.zeros((len(tokens.starts), len(FEATURES) + len(insults)), np.float32)
    insult_of = rows_of(insults, tokens.words.hashes)
    for row, start, length, typed in zip(features, tokens.starts, tokens.lengths, typed_tokens(tokens), strict=True):
        tags = [tag for _, tag in parser.find_tags(typed)]
        parts_of_speech = map(Counter(tags).__getitem__, _PENN_TAGS)
        row[: len(FEATURES)] = [
            *parts_of_speech,
            *_punctuation(" ".join(typed)),
            *polarities(typed),
            *_words(typed, tags),
        ]
        found = insult_of[tokens.ids[start : start + length]]
        np.add.at(row, len(FEATURES) + found[found != ABSENT], 1)
    return features


def _punctuation(text: str) -> list[int]:
    ellipses, marks = _ELLIPSIS.findall(text), _MARKS.findall(text)
    kinds = Counter("?!" if len(set(run)) > 1 else run[:2] for run in marks)
    return [
        len(ellipses),
        sum(map(len, ellipses)),
        *(kinds[kind] for kind in ("?", "!", "??", "!!", "?!")),
        len(ellipses + marks),
        max(map(len, ellipses + marks), default=0),
    ]


def _words(typed: list[str], tags: list[str]) -> list[int]:
    adjectives = [valence(token) for token, tag in zip(typed, tags, strict=True) if tag.startswith("JJ")]
    return [
        sum(valence(token) < 0 for token in typed),
        sum(each < 0 for each in adjectives),
        sum(each > 0 for each in adjectives),
        sum(len(token) > 1 and token.isupper() for token in typed),
        "".join(typed).isupper(),
    ]

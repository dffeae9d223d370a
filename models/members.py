"""A bundle's members, and what they make of some tokens."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Hashes, Ints, Tensors
from models.device import CPU
from models.errors import SettingError
from models.features.hand import hand_features
from models.gru.cpu import CpuGru
from models.hashtags.member import FreshVectors, HashtagModel
from models.language.familiarity import word_counts
from models.linear import CharNgramModel, HandFeatureModel, WordNgramModel
from models.options import GruOptions, HashtagOptions, NgramOptions
from models.text.tokens import Tokens

HASHTAGS = "hashtags"


class TextMember(Protocol):
    def logits(self, tokens: Tokens, features: Floats) -> Floats:
        """A row for each passage, and a column for each class. `features` are the passages' hand features."""


@dataclass(frozen=True)
class StoredMember:
    kind: str
    options: dict[str, Any]
    tensors: Tensors


class Reading(NamedTuple):
    """All that the stacker needs but the hashtags' vectors, which are fetched once for a whole batch."""

    # For each passage.
    logits: Floats  # By member and class.
    features: Floats
    word_counts: Floats
    posts: Ints
    lengths: Ints
    is_excerpt: NDArray[np.bool_]
    # For each tag.
    tag_posts: Ints
    tag_hashes: Hashes
    tag_is_opaque: NDArray[np.bool_]


class Members:
    def __init__(self, stored: list[StoredMember], device: str = CPU) -> None:
        self._text_members = [_load(member, device) for member in stored if member.kind != HASHTAGS]
        self.scout = next((each.logits for each in self._text_members if isinstance(each, WordNgramModel)), None)
        self.hashtags = load_hashtags(stored)

    def read(self, tokens: Tokens, first_post: int = 0) -> Reading:
        features = hand_features(tokens)
        logits = np.stack([member.logits(tokens, features) for member in self._text_members], axis=1)
        of_tags = (tokens.tags.posts + first_post, tokens.tags.hashes, tokens.tags.opaque)
        of_passages = (tokens.posts + first_post, tokens.lengths, np.zeros(len(features), bool))
        return Reading(logits, features, word_counts(tokens), *of_passages, *of_tags)

    def logits(self, reading: Reading, fresh: FreshVectors | None = None) -> Floats:
        """By passage, member and class. The hashtag member, if there is one, is last."""
        if not self.hashtags:
            return reading.logits
        count = max(reading.posts.max(initial=0), reading.tag_posts.max(initial=0)) + 1
        by_post = self.hashtags.logits(reading.tag_posts, reading.tag_hashes, count, fresh)
        return np.concatenate([reading.logits, by_post[reading.posts, None]], axis=1)


def load_hashtags(stored: list[StoredMember]) -> HashtagModel | None:
    member = next((member for member in stored if member.kind == HASHTAGS), None)
    return HashtagModel(HashtagOptions(**member.options), member.tensors) if member else None


def _load(member: StoredMember, device: str) -> TextMember:
    match member.kind:
        case "gru" if device == CPU:
            return CpuGru(GruOptions(**member.options), member.tensors)
        case "gru":
            from models.gru.gpu import TorchGru

            return TorchGru(GruOptions(**member.options), member.tensors, device)
        case "char_ngrams":
            return CharNgramModel(NgramOptions(**member.options), member.tensors)
        case "word_ngrams":
            return WordNgramModel(NgramOptions(**member.options), member.tensors)
        case "hand_features":
            return HandFeatureModel(member.tensors)
    raise SettingError(f"the bundle has a member of an unknown kind, {member.kind}: upgrade postwarden")

"""The kinds of member that a bundle can hold. A new kind is a class with `logits`, and a case here."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from models.arrays import Floats, Tensors
from models.device import CPU
from models.gru.cpu import CpuGru
from models.linear import CharNgramModel, HandFeatureModel, WordNgramModel
from models.options import GruOptions, NgramOptions
from models.text.tokens import Tokens


class Member(Protocol):
    def logits(self, tokens: Tokens, features: Floats) -> Floats:
        """A row for each passage, and a column for each class. `features` are the passages' hand features."""


@dataclass(frozen=True)
class StoredMember:
    kind: str
    options: dict[str, int]
    tensors: Tensors

    def load(self, device: str = CPU) -> Member:
        match self.kind:
            case "gru" if device == CPU:
                return CpuGru(GruOptions(**self.options), self.tensors)
            case "gru":
                from models.gru.gpu import TorchGru

                return TorchGru(GruOptions(**self.options), self.tensors, device)
            case "char_ngrams":
                return CharNgramModel(NgramOptions(**self.options), self.tensors)
            case "word_ngrams":
                return WordNgramModel(NgramOptions(**self.options), self.tensors)
            case "hand_features":
                return HandFeatureModel(self.tensors)
        raise ValueError(f"unknown kind of member: {self.kind}")


def all_logits(members: list[Member], tokens: Tokens, features: Floats) -> Floats:
    """Indexed by passage, member and class."""
    return np.stack([member.logits(tokens, features) for member in members], axis=1)

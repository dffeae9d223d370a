"""A recipe that adapts a bundle, where the others train one. docs/adapting.md explains each key."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt, with_config


@dataclass(frozen=True)
class AdaptOptions:
    layer_penalty: PositiveFloat
    ngram_penalties: Annotated[list[PositiveFloat], Field(min_length=1)]
    sentences_a_pattern: PositiveInt
    sentence_weight: NonNegativeFloat
    absent_language_weight: NonNegativeFloat


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class AdaptRecipe:
    name: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    seed: Annotated[int, Field(ge=0)]
    adapt: AdaptOptions

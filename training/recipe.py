"""A recipe: the data, the members and the stacker of a bundle, read from TOML."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    with_config,
)

from models.errors import SettingError
from models.options import GruOptions, HashtagOptions, NgramOptions

RECIPES = Path(__file__).with_name("recipes")
Share = Annotated[float, Field(ge=0, lt=1)]
Shape = TypeVar("Shape")


@dataclass(frozen=True)
class DataRecipe:
    sources: Annotated[list[str], Field(min_length=1)]
    teacher: Annotated[list[str], Field(min_length=1)]
    profanity_ratings: str
    profanity_lists: list[str]
    rarest_word: PositiveInt
    human_share: Share
    human_weight: PositiveFloat
    derived_weight: PositiveFloat
    padded_share: Share
    stray_word_share: Share
    fragment_share: Share
    misspelt_share: Share
    transliterated_share: Share
    english_host_share: Share
    hindi_host_share: Share
    sentences_a_pattern: NonNegativeInt
    harmless_sentence_weight: PositiveFloat
    withheld_share: Share


@dataclass(frozen=True)
class Schedule:
    labels: Literal["teacher", "people"]
    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat = 0.004
    table_learning_rate: PositiveFloat = 0.05
    weight_decay: NonNegativeFloat = 0.0
    dropout: Share = 0.0
    word_dropout: Share = 0.0


@dataclass(frozen=True)
class MemberRecipe(Generic[Shape]):
    shape: Shape
    schedule: Schedule


@dataclass(frozen=True)
class HashtagRecipe:
    shape: HashtagOptions
    schedule: Schedule
    walks: PositiveInt
    walk_length: Annotated[int, Field(ge=2)]
    rarest_word: PositiveInt
    commonest_share: PositiveFloat
    renamed_weight: NonNegativeFloat


@dataclass(frozen=True)
class StackerRecipe:
    rounds: PositiveInt
    depth: Annotated[int, Field(ge=1, le=8)]
    learning_rate: PositiveFloat
    smallest_leaf: PositiveInt
    teacher_weight: PositiveFloat
    folds: Annotated[int, Field(ge=2)]


@dataclass(frozen=True)
class SpanRecipe:
    file: str
    rounds: PositiveInt
    depth: Annotated[int, Field(ge=1, le=8)]
    learning_rate: PositiveFloat


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Recipe:
    name: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    seed: NonNegativeInt
    data: DataRecipe
    stacker: StackerRecipe
    gru: MemberRecipe[GruOptions] | None = None
    char_ngrams: MemberRecipe[NgramOptions] | None = None
    word_ngrams: MemberRecipe[NgramOptions] | None = None
    hand_features: Schedule | None = None
    hashtags: HashtagRecipe | None = None
    spans: SpanRecipe | None = None

    def __post_init__(self) -> None:
        schedules = [member.schedule for member in (self.gru, self.char_ngrams, self.word_ngrams) if member]
        if not any(schedule and schedule.labels == "teacher" for schedule in (*schedules, self.hand_features)):
            raise ValueError("one member must learn from the teacher, whose labels alone cover every task")


def load_recipe(name_or_path: str) -> Recipe:
    packaged = {path.stem: path for path in RECIPES.glob("*.toml")}
    path = packaged.get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise SettingError(f"no recipe {name_or_path}: give a TOML file, or one of {', '.join(sorted(packaged))}")
    try:
        return TypeAdapter(Recipe).validate_python(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingError(f"recipe {path}: {'.'.join(map(str, first['loc'])) or 'members'}: {first['msg']}") from None
    except ValueError as error:
        raise SettingError(f"recipe {path} is not valid TOML: {error}") from None

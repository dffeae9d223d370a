"""A recipe: the data, the members and the stacker of a bundle. docs/recipes.md explains each key."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, with_config

from postwarden.models.features.hand import FEATURES
from postwarden.models.files.columns import USUAL_COLUMNS, Columns
from postwarden.models.options import FeatureSet, GruOptions, HashtagOptions, NgramOptions, TfIdfOptions

Share = Annotated[float, Field(ge=0, lt=1)]


def _require(is_met: object, message: str) -> None:
    if not is_met:
        raise ValueError(message)


@dataclass(frozen=True)
class DataRecipe:
    sources: Annotated[list[str], Field(min_length=1)]
    translations: dict[str, list[str]] = field(default_factory=dict)  # For each source.
    split_mentions: bool = False
    columns: Columns = USUAL_COLUMNS  # Of the sources that are files.

    def __post_init__(self) -> None:
        _require(self.translations.keys() <= set(self.sources), "each key of translations must be one of the sources")


@dataclass(frozen=True)
class TeacherRecipe:
    files: Annotated[list[str], Field(min_length=1)]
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
    epochs: PositiveInt
    batch_size: PositiveInt
    labels: Literal["teacher", "people"] = "people"
    learning_rate: PositiveFloat = 0.004
    table_learning_rate: PositiveFloat = 0.05
    weight_decay: NonNegativeFloat = 0.0
    dropout: Share = 0.0
    word_dropout: Share = 0.0
    spatial_dropout: Share = 0.0


@dataclass(frozen=True)
class VectorRecipe:
    file: str | None = None  # fastText's .bin or .vec. Without one, they are trained.
    texts: list[str] = field(default_factory=list)
    epochs: PositiveInt = 5
    rarest_word: PositiveInt = 3
    most_words: PositiveInt = 200_000


@dataclass(frozen=True)
class ContextRecipe:
    encoder: str
    layers: Annotated[list[NonNegativeInt], Field(min_length=1)]


@dataclass(frozen=True)
class GruRecipe:
    shape: GruOptions
    schedule: Schedule
    vectors: VectorRecipe | None = None
    context: ContextRecipe | None = None
    gives_features: bool = False

    def __post_init__(self) -> None:
        has_vectors = self.vectors is not None
        _require(has_vectors == (self.shape.words != "learnt"), "vectors go with fixed or tuned words, and only those")


@dataclass(frozen=True)
class Regression:
    """scikit-learn's, one class against the rest."""

    c: PositiveFloat


@dataclass(frozen=True)
class NgramRecipe:
    shape: NgramOptions | None = None
    schedule: Schedule | None = None
    tf_idf: TfIdfOptions | None = None
    regression: Regression | None = None

    def __post_init__(self) -> None:
        is_hashed = self.shape and self.schedule and not (self.tf_idf or self.regression)
        is_counted = self.tf_idf and not (self.shape or self.schedule)
        _require(is_hashed or is_counted, "give a shape and a schedule, or else tf_idf, with a regression if you like")


@dataclass(frozen=True)
class HandRecipe:
    feature_set: FeatureSet = "default"
    insults: PositiveInt = 350
    schedule: Schedule | None = None
    regression: Regression | None = None

    def __post_init__(self) -> None:
        _require(not (self.schedule and self.regression), "give a schedule or a regression, not both")


@dataclass(frozen=True)
class HashtagRecipe:
    shape: HashtagOptions
    walks: PositiveInt
    walk_length: Annotated[int, Field(ge=2)]
    rarest_word: PositiveInt
    commonest_share: PositiveFloat
    schedule: Schedule | None = None
    renamed_weight: NonNegativeFloat = 0.0


@dataclass(frozen=True)
class Learner:
    learner: Literal["boosted", "forest", "mlp"] = "boosted"
    rounds: PositiveInt = 100
    depth: Annotated[int, Field(ge=1, le=64)] = 3
    learning_rate: PositiveFloat = 0.1
    smallest_leaf: PositiveInt = 20
    feature_share: Annotated[float, Field(gt=0, le=1)] = 0.45
    units: PositiveInt = 16


@dataclass(frozen=True)
class StackerRecipe(Learner):
    rows: Literal["held_out", "out_of_fold", "training"] = "held_out"
    folds: Annotated[int, Field(ge=2)] = 5
    blend: bool = True
    meta_features: list[str] = field(default_factory=lambda: list(FEATURES))
    teacher_weight: PositiveFloat = 1.0
    votes: PositiveInt = 1
    answers: Literal["macro_f1", "likeliest"] = "macro_f1"
    candidates: list[Learner] = field(default_factory=list)

    def __post_init__(self) -> None:
        learners = [each.learner for each in self.candidates] or [self.learner]
        _require(self.learner != "mlp", "an mlp can be a candidate, but only trees can be served")
        _require(self.learner in learners, f"one of the candidates must have the learner to serve, {self.learner}")
        _require(not self.blend or set(learners) == {"boosted"}, "only boosted trees can correct a blend")
        _require(set(self.meta_features) <= set(FEATURES), f"meta_features must be among {', '.join(FEATURES)}")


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
    seed: Annotated[int, Field(ge=0, lt=2**31 - 1000)]
    data: DataRecipe
    stacker: StackerRecipe
    title: str = "The ensemble"
    teacher: TeacherRecipe | None = None
    gru: GruRecipe | None = None
    char_ngrams: NgramRecipe | None = None
    word_ngrams: NgramRecipe | None = None
    hand_features: HandRecipe | None = None
    hashtags: HashtagRecipe | None = None
    spans: SpanRecipe | None = None

    def __post_init__(self) -> None:
        readers = (self.gru, self.char_ngrams, self.word_ngrams, self.hand_features)
        schedules = [member.schedule for member in (*readers, self.hashtags) if member and member.schedule]
        rows, gru_gives_features = self.stacker.rows, self.gru and self.gru.gives_features
        _require(any(readers), "a recipe needs a member that reads the text")
        _require(self.teacher or all(each.labels == "people" for each in schedules), "teacher labels need [teacher]")
        _require(not self.teacher or rows == "held_out", "with a teacher, the stacker's rows must be held_out")
        _require(not (self.teacher and self.data.translations), "a recipe takes a teacher or translations, not both")
        _require(self.stacker.votes == 1 or gru_gives_features, "votes need a GRU that gives features")
        _require(not (gru_gives_features and rows == "out_of_fold"), "a GRU's features differ from fold to fold")

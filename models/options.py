"""The shape of each member: what a recipe chooses, and a bundle has to remember."""

from dataclasses import dataclass
from typing import Literal

Pooling = Literal["mean", "max", "second_max", "last", "attention", "soft_attention", "sharp_attention"]
FeatureSet = Literal["default", "risch-krestel", "groutar"]


@dataclass(frozen=True)
class _Positive:
    def __post_init__(self) -> None:
        # The kernels check no bounds, so a wrong size must never reach them.
        for name, size in vars(self).items():
            if type(size) in (int, float) and not size > 0:
                raise ValueError(f"{name} must be more than 0")


@dataclass(frozen=True)
class _Ngrams(_Positive):
    shortest: int
    longest: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shortest > self.longest:
            raise ValueError("shortest must not be more than longest")


@dataclass(frozen=True)
class NgramOptions(_Ngrams):
    buckets: int


@dataclass(frozen=True)
class TfIdfOptions(_Ngrams):
    most: int | None = None  # The commonest are kept.
    fewest_posts: int = 1
    commonest_share: float = 1.0
    stop_words: bool = False  # English ones are dropped.


@dataclass(frozen=True, kw_only=True)
class GruOptions(NgramOptions):
    """The n-grams are those of characters, whose vectors add up to a word's."""

    shortest: int = 3
    longest: int = 5
    buckets: int = 65536
    width: int
    units: int
    hidden: int | None = None
    activation: Literal["relu", "tanh"] = "relu"
    cell: Literal["gru", "lstm"] = "gru"
    layers: int = 1
    bidirectional: bool = True
    pooling: tuple[Pooling, ...] = ("mean", "max", "attention")
    words: Literal["learnt", "fixed", "tuned"] = "learnt"  # The last two start from fastText's vectors.
    unknown_words: Literal["ngrams", "characters"] = "ngrams"  # What composes a word that those lack.

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "pooling", tuple(self.pooling))  # JSON gives a list.
        if not self.pooling or sum(name.endswith("attention") for name in self.pooling) > 1:
            raise ValueError("pooling needs an entry, and takes one kind of attention at most")

    @property
    def fits_kernel(self) -> bool:
        sizes = {name: getattr(self, name) for name in ("shortest", "longest", "buckets", "width", "units", "hidden")}
        return self.hidden is not None and self == GruOptions(**sizes)


@dataclass(frozen=True)
class HashtagOptions(_Positive):
    """node2vec's. The learner has to walk and sample as the bundle's training did, to land in the same space."""

    width: int
    window: int
    negatives: int
    p: float
    q: float
    fewest_posts: int  # That a tag needs for a vector.

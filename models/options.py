"""The shape of each member: what a recipe chooses, and a bundle has to remember."""

from dataclasses import dataclass


@dataclass(frozen=True)
class _Positive:
    def __post_init__(self) -> None:
        # The kernels check no bounds, so a wrong size must never reach them.
        for name, size in vars(self).items():
            if not size > 0:
                raise ValueError(f"{name} must be more than 0")


@dataclass(frozen=True)
class NgramOptions(_Positive):
    shortest: int
    longest: int
    buckets: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shortest > self.longest:
            raise ValueError("shortest must not be more than longest")


@dataclass(frozen=True)
class GruOptions(NgramOptions):
    """The n-grams are those of characters, whose vectors add up to a word's."""

    width: int
    units: int
    hidden: int


@dataclass(frozen=True)
class HashtagOptions(_Positive):
    """node2vec's. The learner has to walk and sample as the bundle's training did, to land in the same space."""

    width: int
    window: int
    negatives: int
    p: float
    q: float
    fewest_posts: int  # That a tag needs for a vector.

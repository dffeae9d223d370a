"""The shape of each member: what a recipe chooses, and a bundle has to remember."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NgramOptions:
    shortest: int
    longest: int
    buckets: int

    def __post_init__(self) -> None:
        # The kernels check no bounds, so a wrong size must never reach them.
        for name, size in vars(self).items():
            if size < 1:
                raise ValueError(f"{name} must be at least 1")
        if self.shortest > self.longest:
            raise ValueError("shortest must not be more than longest")


@dataclass(frozen=True)
class GruOptions(NgramOptions):
    """The n-grams are those of characters, whose vectors add up to a word's."""

    width: int
    units: int
    hidden: int

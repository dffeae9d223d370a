"""A post's text that is made of several, such as its body and its pictures' alt text. It needs no numpy."""

from collections.abc import Sequence
from typing import Self

type Extent = tuple[int, int]  # Of some characters in a text. The end is exclusive.


class JoinedText(str):
    """The classifier scores each part alone, so that none drowns another. To all other code it is one string."""

    __slots__ = ("parts",)
    parts: Sequence[Extent]  # The body is first.

    def __new__(cls, text: str, parts: Sequence[Extent]) -> Self:
        joined = super().__new__(cls, text)
        joined.parts = parts
        return joined

"""Split a comment into sentences, and place them as Perspective did: in UTF-16 units, with no gaps."""

import re
from itertools import accumulate, pairwise
from typing import NamedTuple

MOST_SENTENCES = 500

_NOT_A_TITLE = r"(?<!\b[MD]r)(?<!\bMs)(?<!\bMrs)(?<!\be\.g)(?<!\bi\.e)"
_END = re.compile(rf"""(?:{_NOT_A_TITLE}\.|[!?…])["')\]”’]*\s+|[।॥]+["')\]”’]*\s*|\n\s*""")


class Sentence(NamedTuple):
    text: str
    begin: int
    end: int


def sentences_of(text: str) -> list[Sentence]:
    """The last one takes whatever is over the limit."""
    first = len(text) - len(text.lstrip())
    cuts = [match.end() for match in _END.finditer(text, first) if match.end() < len(text)][: MOST_SENTENCES - 1]
    pieces = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    places = pairwise(accumulate(map(utf16_length, pieces), initial=0))
    return [Sentence(piece, *place) for piece, place in zip(pieces, places, strict=True)]


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2

"""Fold a batch of texts into one array of plain, lower-case characters."""

import html
import re
from collections.abc import Sequence

import numpy as np

from postwarden.models.arrays import Chars, Ints
from postwarden.models.jit import kernel
from postwarden.models.text import alphabet
from postwarden.models.text.alphabet import INVISIBLE, LONGEST_FOLD, class_of

# Bounded, as html.unescape raises on a very long number. Scraped posts are often escaped twice.
_ENTITY = re.compile(r"&(?:amp;){0,3}(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,31};)")


def normalise(texts: Sequence[str]) -> tuple[Chars, Ints, Ints]:
    """Return the folded characters (see `alphabet`), each one's offset in its text, and the bounds of the texts."""
    texts = [_ENTITY.sub(_unescape, text) if "&" in text else text for text in texts]
    lengths = np.fromiter(map(len, texts), np.int32, len(texts))
    return _fold(learnt_code_points("".join(texts)), lengths, alphabet.FOLDS)


def learnt_code_points(text: str) -> Chars:
    """Each of them is then in the alphabet's FOLDS."""
    code_points = code_points_of(text)
    if len(unseen := _unseen(code_points, alphabet.FOLDS)):
        alphabet.learn(np.unique(unseen))
    return code_points


def code_points_of(text: str) -> Chars:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _unescape(entity: re.Match[str]) -> str:
    """Padded with zero-width spaces, so that what follows keeps its offset."""
    return html.unescape("&" + entity[1]).ljust(len(entity[0]), "\u200b")


@kernel
def _unseen(code_points: Chars, folds: Chars) -> Chars:
    unseen = np.empty(len(code_points), np.uint32)
    count = 0
    for code_point in code_points:
        if folds[code_point, 0] == 0:
            unseen[count] = code_point
            count += 1
    return unseen[:count]


@kernel
def _fold(code_points: Chars, lengths: Ints, folds: Chars) -> tuple[Chars, Ints, Ints]:
    chars = np.empty(len(code_points) * LONGEST_FOLD, np.uint32)
    offsets = np.empty(len(chars), np.int32)
    bounds = np.zeros(len(lengths) + 1, np.int32)
    read = written = 0
    for text, length in enumerate(lengths):
        for offset, code_point in enumerate(code_points[read : read + length]):
            for part in range(LONGEST_FOLD):
                char = folds[code_point, part]
                if char == 0 or class_of(char) == INVISIBLE:
                    break
                chars[written], offsets[written] = char, offset
                written += 1
        read += length
        bounds[text + 1] = written
    return chars[:written], offsets[:written], bounds

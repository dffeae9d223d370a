"""From texts to scores: every member reads each passage, and a post is as bad as its worst passage."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats
from models.bundle import Bundle
from models.features.hand import HINDI_EVIDENCE, hand_features
from models.members import all_logits
from models.tasks import OUTPUTS, TASKS
from models.text.tokens import Tokens, tokenise

# The members take this many characters at a time, so memory doesn't grow with the batch.
_CHARACTERS_A_PASS = 1 << 16


class Scored(NamedTuple):
    """A row for each text."""

    scores: Floats  # Meaningless where the text is empty.
    hindi: NDArray[np.bool_]
    empty: NDArray[np.bool_]


class Ensemble:
    def __init__(self, bundle: Bundle, device: str) -> None:
        self._lexicon, self._stacker = bundle.lexicon, bundle.stacker
        self._members = [member.load(device) for member in bundle.members]

    def score(self, texts: Sequence[str]) -> Scored:
        count = len(texts)
        scored = Scored(np.ones((count, OUTPUTS), np.float32), np.zeros(count, bool), np.ones(count, bool))
        for part in _passes(texts):
            tokens = tokenise(texts[part], self._lexicon)
            features = hand_features(tokens)
            scores = self._stacker.scores(all_logits(self._members, tokens, features), features)
            posts, firsts = np.unique(tokens.posts, return_index=True)
            rows = part.start + posts
            scored.scores[rows] = scores if len(posts) == len(scores) else _worst(scores, tokens, firsts)
            scored.hindi[rows] = np.add.reduceat(features[:, HINDI_EVIDENCE] * tokens.lengths, firsts) > 0
            scored.empty[rows] = False
        return scored


def _passes(texts: Sequence[str]) -> Iterator[slice]:
    ends = np.fromiter(map(len, texts), np.int64, len(texts)).cumsum()
    start = 0
    while start < len(texts):
        limit = ends[start] - len(texts[start]) + _CHARACTERS_A_PASS
        stop = max(start + 1, int(np.searchsorted(ends, limit, side="right")))
        yield slice(start, stop)
        start = stop


def _worst(scores: Floats, tokens: Tokens, firsts: NDArray[np.intp]) -> Floats:
    """Each attribute's highest score, and for the other tasks the scores of the least harmless passage."""
    worst = np.maximum.reduceat(scores, firsts)
    for task in TASKS:
        if task.exclusive:
            least_harmless_first = np.lexsort((scores[:, task.first_column], tokens.posts))
            worst[:, task.columns] = scores[least_harmless_first[firsts], task.columns]
    return worst

"""Keep what was worked out for a word, as most of a batch's words were in the last few batches too."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Ints
from postwarden.models.jit import kernel
from postwarden.models.matmul import aligned_empty
from postwarden.models.text.words import Words, find_or_keep

_MOST_WORDS, _LETTERS_A_WORD = 1 << 15, 10
_WORDS_A_STEP = 512  # So that the work stays in cache.


class _Index(threading.local):
    """Numbers the words that a thread has seen. It starts afresh when it is full, so new words can't grow it."""

    count: int

    def __init__(self) -> None:
        self._start_afresh(0, 0)
        self._latest: tuple[Words, Ints] | None = None

    def rows_of(self, words: Words) -> Ints:
        if not (self._latest and self._latest[0] is words):  # One member after another asks about the same words.
            known, count = self.known, self.count
            if count + len(words.hashes) > len(known.hashes) or known.bounds[count] + len(words.codes) > len(
                known.codes
            ):
                self._start_afresh(len(words.hashes), len(words.codes))
            rows, self.count = _find_all(words, self.known, self.count, self._slots)
            self._latest = (words, rows)
        return self._latest[1]

    def _start_afresh(self, words: int, letters: int) -> None:
        words, letters = max(words, _MOST_WORDS), max(letters, _MOST_WORDS * _LETTERS_A_WORD)
        self.known = Words(np.empty(letters, np.uint32), np.zeros(words + 1, np.int32), np.empty(words, np.uint64))
        self._slots, self.count = np.zeros(3 * words + 1, np.int32), 0


class WordMemo(threading.local):
    def __init__(self, work: Callable[[Words], NDArray[Any]], width: int, dtype: type) -> None:
        """`work` gives a row for each word, which must depend on that word alone."""
        self._work, self._filled = work, 0
        self._known: Words | None = None
        self._table: NDArray[Any] = np.empty((0, width), dtype)

    def look_up(self, words: Words) -> tuple[NDArray[Any], Ints]:
        """A table, and each word's row in it. Both hold until the next call."""
        rows, known, count = _INDEX.rows_of(words), _INDEX.known, _INDEX.count
        if known is not self._known:
            if len(self._table) != len(known.hashes):
                self._table = aligned_empty((len(known.hashes), self._table.shape[1]), self._table.dtype)
            self._known, self._filled = known, 0
        for first in range(self._filled, count, _WORDS_A_STEP):
            last = min(first + _WORDS_A_STEP, count)
            codes, bounds = known.codes[known.bounds[first] : known.bounds[last]], known.bounds[first : last + 1]
            self._table[first:last] = self._work(Words(codes, bounds - bounds[0], known.hashes[first:last]))
        self._filled = count
        return self._table, rows


_INDEX = _Index()


@kernel
def _find_all(words: Words, known: Words, count: int, slots: Ints) -> tuple[Ints, int]:
    """Those that are not known are added after the first `count`."""
    rows = np.empty(len(words.hashes), np.int32)
    for word in range(len(rows)):
        end = known.bounds[count]
        for code in words.codes[words.bounds[word] : words.bounds[word + 1]]:
            known.codes[end] = code
            end += 1
        known.bounds[count + 1], known.hashes[count] = end, words.hashes[word]
        rows[word] = find_or_keep(known, count, slots, 2 * len(known.hashes))
        count += rows[word] == count
    return rows, count

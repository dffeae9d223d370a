"""Run a fastText classifier on many lines at once. A parity test holds this to fastText, which is far slower."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Bytes, Floats, Hashes, Ints
from postwarden.models.features.bags import Bags, sum_bags
from postwarden.models.jit import helper, kernel
from postwarden.models.language.ftz import read_ftz
from postwarden.models.matmul import dot
from postwarden.models.text.hashing import hash_of
from postwarden.models.text.lexicon import TRAITS, Lexicon, build_lexicon, row_of

_SPACE, _LINE_FEED, _OPENING, _CLOSING = b" \n<>"
_END_OF_LINE = 0  # The row of the word that stands for it.
_SEED, _PRIME = np.uint32(2166136261), np.uint32(16777619)  # FNV-1a in 32 bits.


class FastText:
    def __init__(self, path: Path) -> None:
        self._model = model = read_ftz(path)
        hashes = _hashes_of(_as_bytes(b" ".join(model.words) + b" "), len(model.words))
        self._words = build_lexicon(hashes, np.zeros((len(hashes), TRAITS), np.float32))

    def predict(self, lines: str) -> tuple[list[str], Floats]:
        """Each line's likeliest label, and its probability. Spaces part the words, and a line feed ends each line."""
        model = self._model
        text, count = _as_bytes(lines.encode()), lines.count("\n")
        bags = _rows_of(text, count, self._words, model.ngram_rows, model.shortest, model.longest)
        sums = sum_bags(model.vectors, np.ones(model.vectors.shape[1], np.float32), bags)
        labels, probabilities = _likeliest(sums, bags.sizes, model.branches, model.forks)
        return [model.labels[label] for label in labels.tolist()], probabilities


def _as_bytes(text: bytes) -> Bytes:
    return np.frombuffer(text, np.uint8)


@kernel
def _hashes_of(words: Bytes, count: int) -> Hashes:
    hashes, start = np.empty(count, np.uint64), 0
    for word in range(count):
        end = _word_end(words, start)
        hashes[word], start = hash_of(words[start:end]), end + 1
    return hashes


@kernel
def _rows_of(
    text: Bytes, lines: int, words: Lexicon, ngram_rows: NDArray[np.uint16], shortest: int, longest: int
) -> Bags:
    """For each line: the rows of its words and their n-grams, where the model has them."""
    rows = np.empty(2 * len(text) * (longest - shortest + 2), np.int32)
    starts, sizes, marked = np.empty(lines, np.int32), np.empty(lines, np.int32), np.empty(len(text) + 2, np.uint8)
    hashes = np.empty(len(rows), np.uint32)
    start = filled = 0
    for line in range(lines):
        starts[line], ngrams, is_last = filled, 0, False
        while not is_last:
            end = _word_end(text, start)
            if end > start:
                rows[filled] = row_of(words, hash_of(text[start:end])) - 1
                filled += rows[filled] >= 0
                marked[0], marked[end - start + 1] = _OPENING, _CLOSING
                for place in range(start, end):
                    marked[place - start + 1] = text[place]
                ngrams = add_ngrams(marked[: end - start + 2], shortest, longest, hashes, ngrams)
            start, is_last = end + 1, text[end] == _LINE_FEED
        for ngram in range(ngrams):  # A loop of its own, so that many loads from that large table overlap.
            hashes[ngram] = ngram_rows[hashes[ngram] % np.uint32(len(ngram_rows))]
        for row in hashes[:ngrams]:
            rows[filled] = row
            filled += row > 0
        rows[filled] = _END_OF_LINE
        filled += 1
        sizes[line] = filled - starts[line]
    return Bags(rows[:filled], starts, sizes)


@helper
def _word_end(text: Bytes, start: int) -> int:
    while text[start] != _SPACE and text[start] != _LINE_FEED:
        start += 1
    return start


@helper
def add_ngrams(word: Bytes, shortest: int, longest: int, hashes: NDArray[np.uint32], filled: int) -> int:
    for first in range(len(word)):
        state, place, characters = _SEED, first, 0
        while place < len(word) and characters < longest and _opens_character(word[first]):
            state = np.uint32((state ^ np.uint32(np.int8(word[place]))) * _PRIME)  # fastText's bytes are signed.
            place += 1
            if place == len(word) or _opens_character(word[place]):
                characters += 1
                hashes[filled] = state
                filled += characters >= shortest
    return filled


@helper
def _opens_character(byte: int) -> bool:
    return byte & 0xC0 != 0x80


@kernel
def _likeliest(sums: Floats, sizes: Ints, branches: Ints, forks: Floats) -> tuple[Ints, Floats]:
    """Share each line's probability down the tree, but not into a branch that has less than the best label so far."""
    labels, best = np.zeros(len(sums), np.int32), np.zeros(len(sums), np.float32)
    first_fork = len(branches) + 1
    nodes, shares = np.empty(first_fork, np.int32), np.empty(first_fork, np.float32)
    for line in range(len(sums)):
        nodes[0], shares[0], waiting = 2 * len(branches), 1, 1
        while waiting:
            waiting -= 1
            node, share = nodes[waiting], shares[waiting]
            if share > best[line] and node < first_fork:
                labels[line], best[line] = node, share
            elif share > best[line]:
                logit = dot(sums[line], forks[node - first_fork]) / np.sqrt(sizes[line])  # Of the rows' mean.
                likelier, chance = int(logit > 0), 1 / (1 + np.exp(-abs(logit)))
                nodes[waiting], shares[waiting] = branches[node - first_fork, 1 - likelier], share * (1 - chance)
                nodes[waiting + 1], shares[waiting + 1] = branches[node - first_fork, likelier], share * chance
                waiting += 2
    return labels, best

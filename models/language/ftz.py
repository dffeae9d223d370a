"""Read a classifier in fastText's quantised format, `.ftz`, that has character n-grams and a hierarchical softmax."""

import heapq
import re
import struct
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Bytes, Floats, Ints

_ENTRY = re.compile(rb"([^\0]*)\0(.{8}).", re.DOTALL)  # A word or label, its count, and which of the two it is.
_CENTROIDS = 256


class Ftz(NamedTuple):
    words: list[bytes]  # The first rows of `vectors` are theirs.
    labels: list[str]
    shortest: int  # Of an n-gram, in characters.
    longest: int
    ngram_rows: NDArray[np.uint16]  # For each bucket, or 0 where it was pruned.
    vectors: Floats
    branches: Ints  # For each fork of the tree of labels: its two nodes. Labels are the first nodes, and forks follow.
    forks: Floats  # Weights for the logit of each fork's second branch.


class _Cursor:
    def __init__(self, content: bytes) -> None:
        self._content, self._place = content, 0

    def fields(self, layout: str) -> tuple[Any, ...]:
        start, self._place = self._place, self._place + struct.calcsize(layout)
        return struct.unpack_from(layout, self._content, start)

    def array(self, dtype: str, *shape: int) -> NDArray[Any]:
        values = np.ndarray(shape, dtype, self._content, self._place)
        self._place += values.nbytes
        return values

    def entries(self, count: int) -> list[re.Match[bytes]]:
        found = list(islice(_ENTRY.finditer(self._content, self._place), count))
        self._place = found[-1].end()
        return found

    def decoded(self, codes: Bytes) -> Floats:
        """Each code names a centroid for its part of a vector."""
        _, parts, width, _ = self.fields("<4i")
        centroids = self.array("<f4", parts * _CENTROIDS, width)
        chosen: Floats = centroids.take(codes + _CENTROIDS * np.arange(parts, dtype=np.int16), axis=0)
        return chosen.reshape(len(codes), -1)


def read_ftz(path: Path) -> Ftz:
    file = _Cursor(path.read_bytes())
    buckets, shortest, longest = file.fields("<40x3i12x")
    word_count, label_count, kept_buckets = file.fields("<4x2i8xq")
    words = [entry[1] for entry in file.entries(word_count)]
    labels = [entry.groups() for entry in file.entries(label_count)]
    bucket, row = file.array("<i4", kept_buckets, 2).T
    ngram_rows = np.zeros(buckets, np.uint16)
    ngram_rows[bucket] = word_count + row
    rows, _, code_count = file.fields("<2x2qi")
    vectors = file.decoded(file.array("u1", rows, code_count // rows))
    vectors *= file.decoded(file.array("u1", rows, 1))  # Their lengths are quantised apart.
    forks = file.array("<f4", *file.fields("<x2q")).copy()
    names = [name.decode().removeprefix("__label__") for name, _ in labels]
    branches = _huffman_tree([int.from_bytes(count, "little") for _, count in labels])
    return Ftz(words, names, shortest, longest, ngram_rows, vectors, branches, forks)


def _huffman_tree(counts: list[int]) -> Ints:
    """The file leaves it out. fastText breaks a tie for a fork before a label, the first fork, and the last label."""
    nodes = [(count, True, -label) for label, count in enumerate(counts)]
    heapq.heapify(nodes)
    branches = []
    for fork in range(len(counts), 2 * len(counts) - 1):
        (first_count, _, first), (second_count, _, second) = heapq.heappop(nodes), heapq.heappop(nodes)
        branches.append((abs(first), abs(second)))
        heapq.heappush(nodes, (first_count + second_count, False, fork))
    return np.array(branches, np.int32)

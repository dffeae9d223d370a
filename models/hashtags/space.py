"""The space that hashtag vectors lie in, as a bundle fixes it."""

import hashlib
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Floats, Hashes, Ints, Tensors
from postwarden.models.options import HashtagOptions

ABSENT = -1


class HashtagSpace:
    """The context vectors of words define the space. The bundle's own tag vectors lie in it."""

    def __init__(self, options: HashtagOptions, tensors: Tensors) -> None:
        self.options, self._tensors = options, tensors
        self.context_hashes: Hashes = tensors["context_hashes"]
        self.context_counts: Ints = tensors["context_counts"]
        self.tag_hashes: Hashes = tensors["tag_hashes"]
        self.tag_vectors: Floats = tensors["tag_vectors"].astype(np.float32)

    @cached_property
    def name(self) -> str:
        """Vectors can be shared by just those bundles for which this is the same."""
        return hashlib.sha256(self.context_hashes.tobytes() + self._tensors["contexts"].tobytes()).hexdigest()[:12]

    @cached_property
    def contexts(self) -> Floats:
        return self._tensors["contexts"].astype(np.float32)

    @cached_property
    def tag_names(self) -> list[str]:
        return self._tensors["tag_names"].tobytes().decode().split()

    def vectors_of(self, hashes: Hashes, fresh: Floats | None = None) -> Floats:
        """Each tag's row of `fresh`, or where that is zeros the bundle's vector, or else zeros."""
        vectors = np.zeros((len(hashes), self.options.width), np.float32) if fresh is None else fresh.copy()
        rows = rows_of(self.tag_hashes, hashes)
        wanted = (rows != ABSENT) & ~is_vector(vectors)
        vectors[wanted] = self.tag_vectors[rows[wanted]]
        return vectors


def rows_of(known: Hashes, hashes: Hashes) -> Ints:
    """Where each hash is among the known, which are sorted, or ABSENT."""
    rows = np.searchsorted(known, hashes).astype(np.int32)
    found = rows < len(known)
    found[found] = known[rows[found]] == hashes[found]
    return np.where(found, rows, np.int32(ABSENT))


def is_vector(vectors: Floats) -> NDArray[np.bool_]:
    """For each row. Zeros stand for no vector."""
    return np.asarray(vectors.any(axis=1))


def unit(vectors: Floats) -> Floats:
    """Rows of length one. Zeros stay zeros."""
    units: Floats = vectors / np.sqrt((vectors * vectors).sum(axis=1, keepdims=True)).clip(min=1e-12)
    return units

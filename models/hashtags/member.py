"""The member that reads a post's hashtag vectors."""

from collections.abc import Callable

import numpy as np

from postwarden.models.arrays import Floats, Hashes, Ints, Tensors
from postwarden.models.features.bags import Bags, sum_bags
from postwarden.models.hashtags.space import HashtagSpace, is_vector, unit
from postwarden.models.matmul import apply, dense
from postwarden.models.options import HashtagOptions
from postwarden.models.tasks import OUTPUTS

# Newer vectors than the bundle's: a row for each of these distinct tags, and zeros where there is none.
type FreshVectors = Callable[[Hashes], Floats]


class HashtagModel:
    """Says how posts with such tags differ from tagged posts at large, or else gives their vector. Zeros, if none."""

    def __init__(self, options: HashtagOptions, tensors: Tensors, gives_features: bool = False) -> None:
        self.space, self.gives_features = HashtagSpace(options, tensors), gives_features
        self._layer = None if gives_features else dense(tensors["weight"], tensors["bias"])

    def read(self, posts: Ints, hashes: Hashes, count: int, fresh: FreshVectors | None = None) -> Floats:
        """A row for each of `count` posts, given each tag's post and hash."""
        rows = np.zeros((count, OUTPUTS if self._layer else self.space.options.width), np.float32)
        if len(posts):
            tagged, vectors = post_vectors(self.space, posts, hashes, fresh)
            rows[tagged] = apply(self._layer, vectors)[:, :OUTPUTS] if self._layer else vectors
        return rows


def post_vectors(
    space: HashtagSpace, posts: Ints, hashes: Hashes, fresh: FreshVectors | None = None
) -> tuple[Ints, Floats]:
    """The posts that have a tag with a vector, and for each the normalised sum of those vectors."""
    if not len(posts):
        return posts, np.zeros((0, space.options.width), np.float32)
    distinct, which = np.unique(hashes, return_inverse=True)
    tagged, firsts, counts = np.unique(posts, return_index=True, return_counts=True)
    vectors = space.vectors_of(distinct, fresh(distinct) if fresh else None)
    bags = Bags(*(part.astype(np.int32) for part in (which, firsts, counts)))
    sums = sum_bags(vectors, np.ones(space.options.width, np.float32), bags)
    known = is_vector(sums)
    return tagged[known], unit(sums[known])

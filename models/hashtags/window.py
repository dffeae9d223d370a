"""The most recent distinct posts that have a hashtag, as a graph of bounded size."""

import numpy as np

from postwarden.models.arrays import Hashes, Ints
from postwarden.models.hashtags.graph import Edges, Graph, build_graph, edges_of
from postwarden.models.hashtags.space import ABSENT, HashtagSpace, rows_of
from postwarden.models.text.tokens import Tokens

MOST_POSTS = 100_000
_MOST_EDGES_A_POST = 20  # On average: the window holds fewer posts when they are long.


class Window:
    def __init__(self, space: HashtagSpace, most_posts: int = MOST_POSTS) -> None:
        self._space, self._most_posts = space, most_posts
        # For each post, oldest first: what tells it from others, and how many edges it has.
        self._fingerprints: Hashes = np.zeros(0, np.uint64)
        self._sizes: Ints = np.zeros(0, np.int32)
        # For each edge: its token's hash, and its row among the contexts, which is ABSENT for a tag.
        self._hashes: Hashes = np.zeros(0, np.uint64)
        self._rows: Ints = np.zeros(0, np.int32)

    def __len__(self) -> int:
        return len(self._sizes)

    def add(self, tokens: Tokens) -> Hashes:
        """Take in the tagged posts that aren't here already, and return their tags: one for each use."""
        edges = edges_of(tokens)
        edges, fingerprints = self._unseen(edges.where(np.isin(edges.posts, tokens.tags.posts)))
        if not len(fingerprints):  # Nothing new, so don't copy the whole window.
            return edges.hashes
        rows = rows_of(self._space.context_hashes, edges.hashes)
        # A word with no context vector has nothing to teach.
        kept = edges.to_tag | (rows != ABSENT)
        _, new_sizes = np.unique(edges.posts[kept], return_counts=True)

        sizes = np.concatenate([self._sizes, new_sizes], dtype=np.int32)[-self._most_posts :]
        sizes = sizes[sizes[::-1].cumsum()[::-1] <= self._most_posts * _MOST_EDGES_A_POST]
        self._fingerprints = np.concatenate([self._fingerprints, fingerprints])[-len(sizes) :]
        self._hashes = np.concatenate([self._hashes, edges.hashes[kept]])[-sizes.sum() :]
        self._rows = np.concatenate([self._rows, rows[kept]])[-sizes.sum() :]
        self._sizes = sizes
        return edges.hashes[edges.to_tag]

    def graph(self, tags: Hashes) -> tuple[Graph, Ints]:
        """The graph, and these tags' vertices in it. A word's vertex is its row among the contexts."""
        contexts = len(self._space.context_hashes)
        vertices = np.concatenate([self._rows, np.full(len(tags), ABSENT, np.int32)])
        is_tag = vertices == ABSENT
        every_tag, numbers = np.unique(np.concatenate([self._hashes, tags])[is_tag], return_inverse=True)
        vertices[is_tag] = contexts + numbers
        posts = np.repeat(np.arange(len(self), dtype=np.int32), self._sizes)
        return build_graph(posts, vertices[: len(posts)], contexts + len(every_tag)), vertices[len(posts) :]

    def _unseen(self, edges: Edges) -> tuple[Edges, Hashes]:
        """Posts with the same words and tags are one post, so neither a replay nor a pasted copy counts again."""
        posts, firsts = np.unique(edges.posts, return_index=True)
        fingerprints = np.add.reduceat(edges.hashes * (edges.hashes >> np.uint64(32)), firsts)
        _, first_of_each = np.unique(fingerprints, return_index=True)
        unseen = np.sort(first_of_each[~np.isin(fingerprints[first_of_each], self._fingerprints, assume_unique=True)])
        return edges.where(np.isin(edges.posts, posts[unseen])), fingerprints[unseen]

"""The graph of posts and their tokens, and node2vec's walks on it (Grover and Leskovec 2016)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Hashes, Ints
from postwarden.models.jit import helper, kernel
from postwarden.models.text.scan import SIGN, WORD
from postwarden.models.text.tokens import Tokens
from postwarden.models.text.words import SPAN_KIND

_MOST_WORDS_A_POST = 64


class Edges(NamedTuple):
    """One from each post to each of its distinct words and tags, in the order of the posts."""

    posts: Ints
    hashes: Hashes
    to_tag: NDArray[np.bool_]

    def where(self, chosen: NDArray[np.bool_]) -> Edges:
        return Edges(self.posts[chosen], self.hashes[chosen], self.to_tag[chosen])


class Graph(NamedTuple):
    """Vertex `i`'s neighbours are `neighbours[bounds[i] : bounds[i + 1]]`. The tokens come first, then the posts."""

    bounds: Ints
    neighbours: Ints

    def degrees(self, vertices: Ints) -> Ints:
        degrees: Ints = self.bounds[vertices + 1] - self.bounds[vertices]
        return degrees


@kernel
def edges_of(tokens: Tokens) -> Edges:
    """A long post gives its opening words. The words inside a tag are left out: a tag is known by its use."""
    tags, most = tokens.tags, len(tokens.ids) + len(tokens.tags.posts)
    posts, hashes, to_tag = np.empty(most, np.int32), np.empty(most, np.uint64), np.zeros(most, np.bool_)
    last_seen_in = np.full(len(tokens.words.hashes), -1, np.int32)
    count = tag = 0
    for passage, post in enumerate(tokens.posts):
        if passage and post == tokens.posts[passage - 1]:
            continue
        start = tokens.starts[passage]
        for token in range(start, start + min(tokens.lengths[passage], _MOST_WORDS_A_POST)):
            word, kind = tokens.ids[token], tokens.shapes[token, SPAN_KIND]
            if kind in (WORD, SIGN) and last_seen_in[word] != post:
                last_seen_in[word], posts[count], hashes[count] = post, post, tokens.words.hashes[word]
                count += 1
        while tag < len(tags.posts) and tags.posts[tag] == post:
            posts[count], hashes[count], to_tag[count] = post, tags.hashes[tag], True
            count, tag = count + 1, tag + 1
    return Edges(posts[:count], hashes[:count], to_tag[:count])


@kernel
def build_graph(posts: Ints, tokens: Ints, token_count: int) -> Graph:
    """From each edge's post and token. Posts are numbered from zero, and in order."""
    vertices = token_count + (posts[-1] + 1 if len(posts) else 0)
    degrees = np.zeros(vertices + 1, np.int32)
    for edge, token in enumerate(tokens):
        degrees[token + 1] += 1
        degrees[token_count + posts[edge] + 1] += 1
    bounds = degrees.cumsum().astype(np.int32)
    neighbours, filled = np.empty(2 * len(tokens), np.int32), bounds[:token_count].copy()
    neighbours[len(tokens) :] = tokens
    for edge, token in enumerate(tokens):
        neighbours[filled[token]] = token_count + posts[edge]
        filled[token] += 1
    return Graph(bounds, neighbours)


@kernel
def walks_from(graph: Graph, starts: Ints, length: int, p: float, q: float, seed: int) -> Ints:
    """For each starting token, the next `length` tokens of a walk. The posts between them are passed over."""
    np.random.seed(seed)
    walks = np.empty((len(starts), length), np.int32)
    for walk, token in enumerate(starts):
        post = -1
        for step in range(length):
            post = _step(graph, token, post, q / p)
            walks[walk, step] = token = _step(graph, post, token, q / p)
    return walks


@helper
def _step(graph: Graph, here: int, previous: int, return_odds: float) -> int:
    """Go back with weight 1/p, and anywhere else with 1/q: in a two-sided graph, no third case arises."""
    first, degree = graph.bounds[here], graph.bounds[here + 1] - graph.bounds[here]
    if previous >= 0 and np.random.random() * (return_odds + degree - 1) <= return_odds:
        return previous
    while True:
        onward: int = graph.neighbours[first + int(np.random.random() * degree)]
        if onward != previous:
            return onward

"""Learn hashtag vectors from a stream, in a bundle's space: skip-gram with the context vectors frozen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Floats, Hashes, Ints
from postwarden.models.hashtags.graph import walks_from
from postwarden.models.hashtags.space import HashtagSpace, is_vector
from postwarden.models.hashtags.window import MOST_POSTS, Window
from postwarden.models.jit import helper, kernel
from postwarden.models.matmul import dot
from postwarden.models.text.lexicon import Lexicon
from postwarden.models.text.tokens import tokenise

_NOISE_POWER = 0.75  # word2vec's: negative samples are drawn by count to this power.
_NOISE_TABLE = 1 << 19
_WALKS_A_USE, _FEWEST_FIRST_WALKS, _MOST_WALKS = 16, 128, 2048
_FIRST_RATE, _DRIFT_RATE = 0.02, 0.01


class Lesson(NamedTuple):
    """The tags that a batch of posts has something to say about."""

    hashes: Hashes
    names: list[str]
    uses: Ints


class Learner:
    """It keeps the window and no vectors. Each update starts from the stored vector, which learners can so share."""

    def __init__(self, lexicon: Lexicon, space: HashtagSpace, most_posts: int = MOST_POSTS, seed: int = 0) -> None:
        self._lexicon, self._space = lexicon, space
        self.window = Window(space, most_posts)
        self._random = np.random.default_rng(seed)
        self._noise = noise_table(space.context_counts, _NOISE_TABLE, self._random)

    def read(self, texts: Sequence[str]) -> Lesson:
        tokens = tokenise(texts, self._lexicon)
        hashes, uses = np.unique(self.window.add(tokens), return_counts=True)
        return Lesson(hashes, tokens.tags.names_of(hashes), uses.astype(np.int32))

    def learn(self, lesson: Lesson, stored: Floats | None = None) -> Floats:
        """New vectors from the stored ones. Zeros mean none, in either: a new tag waits for a few distinct posts."""
        options, vectors = self._space.options, self._space.vectors_of(lesson.hashes, stored)
        graph, vertices = self.window.graph(lesson.hashes)
        posts, is_new = graph.degrees(vertices), ~is_vector(vectors)
        # A known tag moves in step with its new uses. A new one takes all that the window has on it.
        counts = np.where(is_new, np.maximum(posts * _WALKS_A_USE, _FEWEST_FIRST_WALKS), lesson.uses * _WALKS_A_USE)
        counts = np.where(posts < np.where(is_new, options.fewest_posts, 1), 0, counts.clip(max=_MOST_WALKS))
        seed = int(self._random.integers(2**31))
        walks = walks_from(graph, np.repeat(vertices, counts), options.window, options.p, options.q, seed)
        rates = np.where(is_new, _FIRST_RATE, _DRIFT_RATE).astype(np.float32)
        _skip_gram(vectors, counts, rates, walks, self._space.contexts, self._noise, options.negatives)
        return vectors


@kernel
def _skip_gram(
    vectors: Floats, counts: Ints, rates: Floats, walks: Ints, contexts: Floats, noise: Ints, negatives: int
) -> None:
    """Fit vector `i` to the words on the next `counts[i]` walks, and leave the context vectors as they are."""
    done = 0
    for tag, count in enumerate(counts):
        for walk in range(count):
            rate = rates[tag] * np.float32(2 - 2 * walk / count)  # Falling, so the last steps add little noise.
            for context in walks[done + walk]:
                if context < len(contexts):  # A word. Tags come and go, so none is a context.
                    _nudge(vectors[tag], contexts[context], 1, rate)
                    draw = int(np.random.random() * (len(noise) - negatives))
                    for negative in noise[draw : draw + negatives]:
                        _nudge(vectors[tag], contexts[negative], 0, rate)
        done += count


@helper
def _nudge(vector: Floats, context: Floats, label: int, rate: np.float32) -> None:
    add_scaled(vector, context, logistic_step(vector, context, label, rate))


def noise_table(counts: Ints, size: int, random: np.random.Generator) -> Ints:
    """Draw tokens for negative sampling. They are in random order, so any run of the table is a fair sample."""
    shares = (counts**_NOISE_POWER).cumsum()
    table: Ints = np.searchsorted(shares, random.random(size) * shares[-1:].sum()).astype(np.int32)
    return table


@helper
def logistic_step(vector: Floats, context: Floats, label: int, rate: np.float32) -> np.float32:
    """Return how much of either vector gradient descent adds to the other. The label is 0 for a negative sample."""
    return np.float32(rate * (label - 1 / (1 + np.exp(min(-dot(vector, context), np.float32(20))))))


@helper
def add_scaled(vector: Floats, other: Floats, scale: np.float32) -> None:
    for index in range(len(vector)):
        vector[index] += scale * other[index]

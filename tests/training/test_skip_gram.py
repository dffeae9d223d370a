"""Train skip-gram and fastText vectors on made-up text."""

from random import Random

import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from postwarden.models.errors import PostwardenError
from postwarden.models.features.bags import Bags
from postwarden.models.hashtags.space import unit
from postwarden.training.recipe import VectorRecipe
from postwarden.training.vectors.fasttext import train_fasttext
from postwarden.training.vectors.skip_gram import Sentences, SkipGram, SkipGramOptions

TOPICS, WORDS_A_TOPIC = 20, 10


def ints(values):
    return np.array(values, np.int32)


def topical_sentences(count):
    """Return sentences of eight tokens, each from one topic. A token's topic is `token // WORDS_A_TOPIC`."""
    random = np.random.default_rng(0)
    return ints(
        WORDS_A_TOPIC * random.integers(TOPICS, size=(count, 1)) + random.integers(WORDS_A_TOPIC, size=(count, 8))
    )


def nearest(vectors):
    return (unit(vectors) @ unit(vectors).T - 2 * np.eye(len(vectors))).argmax(axis=1)


def trained(seed):
    tokens = topical_sentences(1000).ravel()
    model = SkipGram(np.bincount(tokens), SkipGramOptions(16, 2, True, 5, 0.05, 3), seed)
    for _ in range(3):
        model.train_epoch(Sentences(tokens, ints(range(0, len(tokens) + 1, 8))))
    return model


def test_a_step_follows_the_gradient_that_torch_finds():
    # Only token 3 has a count, so it is every negative sample. Token 0 is the mean of two rows.
    bags = Bags(ints([0, 4, 1, 2, 3]), ints([0, 2, 3, 4]), ints([2, 1, 1, 1]))
    model = SkipGram(ints([0, 0, 0, 1]), SkipGramOptions(8, 1, False, 2, 0.001, epochs=10**6), 0, bags)
    model.embeddings[:], model.contexts[:] = np.split(np.random.default_rng(0).normal(0, 0.5, (9, 8)), [5])
    rows = [[0, 4], [1], [2]]
    before = model.embeddings.copy(), model.contexts.copy()
    vectors = torch.tensor(np.array([before[0][each].mean(axis=0) for each in rows]), requires_grad=True)
    contexts = torch.tensor(before[1], requires_grad=True)
    pairs = [(0, 1), (1, 0), (1, 2), (2, 1), (2, 0), (0, 2)]
    logits = vectors @ contexts.T
    sum(logsigmoid(logits[token, other]) + 2 * logsigmoid(-logits[token, 3]) for token, other in pairs).backward()

    model.train_epoch(Sentences(ints([0, 1, 2, 2, 0, 1]), ints([0, 3, 3, 5, 6])))
    np.testing.assert_allclose((model.contexts - before[1]) / 0.001, contexts.grad, atol=0.02)
    np.testing.assert_allclose(
        (model.embeddings - before[0])[[0, 1, 2, 4]] / 0.001, vectors.grad[[0, 1, 2, 0]], atol=0.02
    )


def test_tokens_that_occur_together_get_near_vectors():
    model, topics = trained(0), np.arange(TOPICS).repeat(WORDS_A_TOPIC)
    assert topics[nearest(model.embeddings)].tolist() == topics.tolist()
    assert topics[nearest(model.contexts)].tolist() == topics.tolist()


def test_the_seed_decides_the_vectors():
    first, again, other = (trained(seed).contexts.tobytes() for seed in (1, 1, 2))
    assert first == again != other


def test_fasttext_learns_from_both_use_and_spelling():
    random = Random(0)
    names = ["".join(random.choices("abcdefghijklmnopqrstuvwxyzéन", k=8)) for _ in range(TOPICS * WORDS_A_TOPIC)]
    lines = [" ".join(names[token] for token in sentence) for sentence in topical_sentences(5000)]
    lines += [f"{names[0]}s"] * 3 + ["rare"] * 2 + [""]  # Alone on its lines, this word has only its spelling to go by.
    words, vectors = train_fasttext(lines, VectorRecipe(epochs=10), 16, seed=0)
    assert set(words) == {*names, f"{names[0]}s"}
    topics = np.array([names.index(word[:8]) // WORDS_A_TOPIC for word in words])
    assert topics[nearest(vectors)].tolist() == topics.tolist()

    commonest, their_vectors = train_fasttext(lines, VectorRecipe(epochs=10, most_words=5), 16, seed=0)
    assert (commonest, their_vectors.tolist()) == (words[:5], vectors[:5].tolist())


def test_fasttext_needs_a_word_that_is_common_enough():
    with pytest.raises(PostwardenError, match="too few words"):
        train_fasttext(["each word once"], VectorRecipe(), 16, seed=0)

"""Train fastText's word vectors (Bojanowski et al. 2017): skip-gram over words and their character n-grams."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from tqdm import trange

from postwarden.models.arrays import Floats, Ints
from postwarden.models.errors import PostwardenError
from postwarden.training.recipe import VectorRecipe
from postwarden.training.vectors.skip_gram import Sentences, SkipGram, SkipGramOptions
from postwarden.training.vectors.subwords import Ngrams, averaging_matrix, subword_bags

_NGRAMS = Ngrams(shortest=3, longest=5, buckets=200_000)
_COMMON_SHARE = 1e-4  # A word with more than about this share of the text is subsampled.


def train_fasttext(lines: Sequence[str], recipe: VectorRecipe, width: int, seed: int) -> tuple[list[str], Floats]:
    """Return the commonest words of the lines, in that order, and their vectors. White space separates the words."""
    uses = Counter(chain.from_iterable(map(str.split, lines)))
    words = [word for word, count in uses.most_common() if count >= recipe.rarest_word]
    if not words:
        raise PostwardenError("the data has too few words to learn vectors from: add texts, or give --vectors")
    sentences, counts = _numbered(lines, words), np.array([uses[word] for word in words], np.int32)
    bags = subword_bags([word.encode(errors="surrogatepass") for word in words], _NGRAMS, len(words))
    options = SkipGramOptions(
        width, window=5, shrinks_window=True, negatives=5, learning_rate=0.05, epochs=recipe.epochs
    )
    model = SkipGram(counts, options, seed, bags)
    for epoch in trange(recipe.epochs, desc="fastText", unit=" epochs"):
        model.train_epoch(_subsampled(sentences, counts, np.random.default_rng([seed, 1 + epoch])))
    vectors = averaging_matrix(bags, len(model.embeddings)) @ model.embeddings
    return words[: recipe.most_words], vectors[: recipe.most_words]


def _numbered(lines: Sequence[str], words: list[str]) -> Sentences:
    """Replace each word with its index in `words`, and drop the words that are not there."""
    numbers = {word: number for number, word in enumerate(words)}
    tokens: list[int] = []
    bounds = [0]
    for line in lines:
        tokens += [numbers[word] for word in line.split() if word in numbers]
        bounds.append(len(tokens))
    return Sentences(np.array(tokens, np.int32), np.array(bounds, np.int32))


def _subsampled(sentences: Sentences, counts: Ints, random: np.random.Generator) -> Sentences:
    """Drop common words at random, as word2vec does. They teach little, and would take most of the time."""
    rarity = _COMMON_SHARE * counts.sum() / counts
    kept = np.flatnonzero(random.random(len(sentences.tokens)) < (np.sqrt(rarity) + rarity)[sentences.tokens])
    return Sentences(sentences.tokens[kept], np.searchsorted(kept, sentences.bounds).astype(np.int32))

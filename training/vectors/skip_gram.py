"""Skip-gram with negative sampling (Mikolov et al. 2013), for both node2vec's walks and fastText's sentences."""

from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Floats, Ints
from postwarden.models.features.bags import Bags, prefetch
from postwarden.models.hashtags.learner import add_scaled, logistic_step, noise_table
from postwarden.models.jit import helper, kernel, routine

_NOISE_TABLE = 1 << 23  # It is large enough for the rarest of some 100,000 tokens to be drawn too.
_FLOATS_A_CACHE_LINE = 16


class Sentences(NamedTuple):
    """Sentence `i` is `tokens[bounds[i] : bounds[i + 1]]`."""

    tokens: Ints
    bounds: Ints


class SkipGramOptions(NamedTuple):
    width: int
    window: int
    shrinks_window: bool  # Draw each token's window from 1 to `window`, so that near neighbours count for more.
    negatives: int
    learning_rate: float
    epochs: int  # The learning rate falls to zero over this many.


class _Steps(NamedTuple):
    """The settings of each token's step, in the order of `Sentences.tokens`."""

    rates: Floats
    windows: Ints
    draws: Ints  # Where its negative samples start in the noise table.


class _Model(NamedTuple):
    embeddings: Floats
    bags: Bags
    contexts: Floats
    noise: Ints
    negatives: int


class SkipGram:
    """A model in training. It runs on one thread, so a seed always gives the same vectors.

    Token `i` occurs `counts[i]` times, and its vector is the mean of the rows of `embeddings` that bag `i` names.
    Without `bags`, each token has one row of its own.
    """

    def __init__(self, counts: Ints, options: SkipGramOptions, seed: int, bags: Bags | None = None) -> None:
        own_rows = np.arange(len(counts), dtype=np.int32)
        self._bags = bags or Bags(own_rows, own_rows, np.ones_like(own_rows))
        self._options, self._random, self._epoch = options, np.random.default_rng(seed), 0
        self._noise = noise_table(counts, _NOISE_TABLE, self._random)
        shape = (int(self._bags.rows.max()) + 1, options.width)
        self.embeddings: Floats = (2 * self._random.random(shape, np.float32) - 1) / np.float32(options.width)
        self.contexts: Floats = np.zeros((len(counts), options.width), np.float32)

    def train_epoch(self, sentences: Sentences) -> None:
        options, count = self._options, len(sentences.tokens)
        progress = np.linspace(self._epoch, self._epoch + 1, count, endpoint=False) / options.epochs
        rates = (options.learning_rate * (1 - progress)).astype(np.float32)
        smallest = 1 if options.shrinks_window else options.window
        windows = self._random.integers(smallest, options.window, count, np.int32, endpoint=True)
        draws = self._random.integers(0, len(self._noise), count, np.int32)
        model = _Model(self.embeddings, self._bags, self.contexts, self._noise, options.negatives)
        _fit_sentences(model, sentences, _Steps(rates, windows, draws))
        self._epoch += 1


@kernel
def _fit_sentences(model: _Model, sentences: Sentences, steps: _Steps) -> None:
    scratch = np.zeros((3, model.embeddings.shape[1]), np.float32)
    for sentence in range(len(sentences.bounds) - 1):
        # In a kernel's own body, counting references to the rows would double the time.
        _fit_sentence(
            model, sentences.tokens, sentences.bounds[sentence], sentences.bounds[sentence + 1], steps, scratch
        )


@routine
def _fit_sentence(model: _Model, tokens: Ints, first: int, end: int, steps: _Steps, scratch: Floats) -> None:
    """Train each of `tokens[first:end]` to predict its neighbours. `scratch` is three rows of zeros, and stays so."""
    embeddings, bags, contexts, noise, negatives = model
    vector, gradient, change = scratch[0], scratch[1], scratch[2]
    for centre in range(first, end):
        start, size = bags.starts[tokens[centre]], bags.sizes[tokens[centre]]
        for row in bags.rows[start : start + size]:
            add_scaled(vector, embeddings[row], np.float32(1 / size))
        rate, window, draw = steps.rates[centre], steps.windows[centre], steps.draws[centre]
        for place in range(max(first, centre - window), min(end, centre + window + 1)):
            if place == centre:
                continue
            _fit_pair(vector, gradient, contexts[tokens[place]], 1, rate)
            for _ in range(negatives):
                draw = (draw + 1) % _NOISE_TABLE
                for column in range(0, len(vector), _FLOATS_A_CACHE_LINE):
                    prefetch(contexts, noise[(draw + negatives) % _NOISE_TABLE], column)
                if noise[draw] != tokens[place]:
                    _fit_pair(vector, gradient, contexts[noise[draw]], 0, rate)
            # Every row takes the whole gradient, and so does their mean. The rows can thus wait for the total.
            for column in range(len(vector)):
                vector[column] += gradient[column]
                change[column] += gradient[column]
                gradient[column] = 0
        for row in bags.rows[start : start + size]:
            add_scaled(embeddings[row], change, np.float32(1))
        vector[:] = change[:] = 0


@helper
def _fit_pair(vector: Floats, gradient: Floats, context: Floats, label: int, rate: np.float32) -> None:
    """Move the context vector at once, and add the token's own move to `gradient`."""
    step = logistic_step(vector, context, label, rate)
    add_scaled(gradient, context, step)
    add_scaled(context, vector, step)

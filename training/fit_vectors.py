"""Get a GRU's fastText vectors, from a user's file or by training, and fit a composer that mimics them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from postwarden.models.arrays import Floats, Ints, Tensors, as_tensor, from_tensor, grouped
from postwarden.models.errors import PostwardenError
from postwarden.models.gru.tables import stored, weights_of
from postwarden.models.gru.vectors import composer_for
from postwarden.models.options import GruOptions
from postwarden.models.text.lexicon import Lexicon, empty_lexicon
from postwarden.models.text.passage_text import spaced_texts
from postwarden.models.text.tokens import passes, tokenise
from postwarden.training.descent import minimise
from postwarden.training.labelled import read_table
from postwarden.training.recipe import Schedule, VectorRecipe
from postwarden.training.trainer import Materials
from postwarden.training.vectors.fasttext import train_fasttext
from postwarden.training.vectors.files import read_vectors

_SPREAD = 0.5  # Files differ in scale, so each is brought to this one.
_COMPOSING = Schedule(epochs=5, batch_size=128, learning_rate=0.008, table_learning_rate=0.2)


def fit_vectors(recipe: VectorRecipe, shape: GruOptions, materials: Materials) -> Tensors:
    progress, seed = materials.progress, materials.seed
    if recipe.file:
        status = (file := (materials.data / recipe.file).absolute()).stat()
        known = progress.step(lambda: _read(file, recipe.most_words), recipe, status.st_size, status.st_mtime_ns)
    else:
        texts = materials.corpus.real_posts + [
            row["text"] for name in recipe.texts for row in read_table(materials.data / name)
        ]
        lexicon, width = materials.corpus.lexicon, shape.width
        known = progress.step(lambda: _train(texts, lexicon, recipe, width, seed), recipe, width, texts, lexicon, seed)
    composer = (shape.unknown_words, shape.shortest, shape.longest, shape.buckets)
    return progress.step(lambda: _with_composer(known, shape, seed), known["words"], known["vectors"], composer, seed)


def _read(file: Path, most_words: int) -> Tensors:
    words, vectors = read_vectors(file, most_words)
    return {"words": as_tensor(words), "vectors": vectors}


def _train(texts: list[str], lexicon: Lexicon, recipe: VectorRecipe, width: int, seed: int) -> Tensors:
    lines = [line for part in passes(texts) for line in spaced_texts(tokenise(texts[part], lexicon))]
    words, vectors = train_fasttext(lines, recipe, width, seed)
    return {"words": as_tensor(words), "vectors": vectors}


def _with_composer(known: Tensors, shape: GruOptions, seed: int) -> Tensors:
    entries = from_tensor(known["words"])
    tokens = tokenise(entries, empty_lexicon())
    single = tokens.lengths == 1
    words, rows, spellings = tokens.ids[tokens.starts[single]], tokens.posts[single], tokens.words.spellings()
    # Of the entries that fold to one word, that which is spelt as the word is; failing that, the commonest.
    best_first = np.argsort(
        [spellings[word] != entries[row] for word, row in zip(words, rows, strict=True)], stable=True
    )
    hashes, chosen = np.unique(tokens.words.hashes[words[best_first]], return_index=True)
    words, vectors = words[best_first[chosen]], _standardised(known["vectors"][rows[best_first[chosen]]])

    torch.manual_seed(seed)
    composer, wanted = composer_for(replace(shape, width=vectors.shape[1])), torch.from_numpy(vectors)
    compose = composer.of(tokens.words)

    def loss_of(batch: Ints) -> Tensor:
        return (compose(words[batch]) - wanted[batch]).square().mean(dim=1).sum()

    minimise("Unknown words", composer, loss_of, np.diff(tokens.words.bounds)[words], _COMPOSING)
    return {"hashes": hashes, "vectors": vectors.astype(np.float16)} | grouped("composer", stored(weights_of(composer)))


def _standardised(vectors: Floats) -> Floats:
    if len(vectors) < 2 or not np.isfinite(vectors).all() or not (centred := vectors - vectors.mean(axis=0)).any():
        raise PostwardenError("the word vectors are too few, all alike or not numbers: check their file or texts")
    return np.asarray(centred * (_SPREAD / centred.std()), np.float32)

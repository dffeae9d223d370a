"""Fit the trees that mark a flagged post's words, on the spans that people marked in toxic comments."""

import json
from dataclasses import replace
from pathlib import Path

import lightgbm
import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.bundle import Bundle, SpanModel
from postwarden.models.device import CPU
from postwarden.models.ensemble import Ensemble
from postwarden.models.spans import Span, mark, word_features
from postwarden.models.text.lexicon import BLAME, traits_of, with_trait
from postwarden.models.text.tokens import Tokens, tokenise
from postwarden.models.text.words import FIRST_OFFSET, LAST_OFFSET
from postwarden.training.fit_stacker import repeatable
from postwarden.training.labelled import read_table
from postwarden.training.recipe import SpanRecipe

_FOLDS, _MARKS_OF_A_FEW_WORDS = 5, 40
_THRESHOLDS = np.arange(0.3, 0.7, 0.05).round(2).tolist()
_UNMARKED_SIGHTINGS = 1  # Added to each word's count, so that one sighting proves little.


def read_spans(path: Path) -> tuple[list[str], list[set[int]]]:
    """Texts, and the offsets that were marked in each."""
    rows = read_table(path)
    return [row["text"] for row in rows], [set(json.loads(row["spans"])) for row in rows]


def character_f1(spans: list[list[Span]], marked: list[set[int]]) -> float:
    """The mean over posts, as SemEval-2021 task 5 has it."""
    guessed = [{offset for span in each for offset in range(span["start"], span["end"])} for each in spans]
    pairs = zip(guessed, marked, strict=True)
    return float(
        np.mean([2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1 for ours, theirs in pairs])
    )


def with_spans(bundle: Bundle, data: Path, recipe: SpanRecipe, seed: int) -> Bundle:
    texts, marked = read_spans(data / recipe.file)
    ensemble, folds = Ensemble(bundle, CPU), []
    for fold in range(_FOLDS):
        tokens = tokenise(texts[fold::_FOLDS], bundle.lexicon)
        folds.append((tokens, _is_marked(tokens, marked[fold::_FOLDS])))
    # A word's blame comes from the other folds, or the trees would trust it more than new posts will bear out.
    features = []
    for fold, (tokens, _) in enumerate(folds):
        lexicon = with_trait(bundle.lexicon, BLAME, *_blame(folds[:fold] + folds[fold + 1 :]))
        features.append(word_features(tokens._replace(traits=traits_of(lexicon, tokens.words.hashes)), ensemble))
    labels = [is_marked for _, is_marked in folds]

    held_out = np.asarray(_fit(features[1:], labels[1:], recipe, seed).predict(features[0]), np.float32)
    threshold = max(
        _THRESHOLDS, key=lambda each: character_f1(mark(texts[::_FOLDS], folds[0][0], held_out, each), marked[::_FOLDS])
    )
    model = SpanModel(_fit(features, labels, recipe, seed).model_to_string(), threshold)
    return replace(bundle, lexicon=with_trait(bundle.lexicon, BLAME, *_blame(folds)), spans=model)


def _is_marked(tokens: Tokens, marked: list[set[int]]) -> Floats:
    """Less than one where whole sentences are marked: such a word adds little to the post's F1."""
    extents = zip(tokens.post_of_each(), tokens.shapes[:, FIRST_OFFSET], tokens.shapes[:, LAST_OFFSET], strict=True)
    return np.array(
        [
            ((first + last) // 2 in marked[post]) * min(1, _MARKS_OF_A_FEW_WORDS / max(len(marked[post]), 1))
            for post, first, last in extents
        ],
        np.float32,
    )


def _blame(folds: list[tuple[Tokens, Floats]]) -> tuple[np.ndarray, Floats]:
    """The words that were ever marked, and how often."""
    hashes, word_of = np.unique(np.concatenate([each.words.hashes[each.ids] for each, _ in folds]), return_inverse=True)
    marks = np.bincount(word_of, np.concatenate([is_marked for _, is_marked in folds]))
    blame = (marks / (np.bincount(word_of) + _UNMARKED_SIGHTINGS)).astype(np.float16).astype(np.float32)
    return hashes[marks > 0], blame[marks > 0]


def _fit(features: list[Floats], labels: list[Floats], recipe: SpanRecipe, seed: int) -> lightgbm.Booster:
    parameters = {
        "objective": "cross_entropy",
        "max_depth": recipe.depth,
        "num_leaves": 2**recipe.depth,
        "learning_rate": recipe.learning_rate,
        "min_data_in_leaf": 50,
        "feature_fraction": 0.5,
        **repeatable(seed),
    }
    return lightgbm.train(parameters, lightgbm.Dataset(np.vstack(features), np.concatenate(labels)), recipe.rounds)

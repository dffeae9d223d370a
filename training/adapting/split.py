"""Which labels and rows can be learnt from, and which rows are withheld."""

import logging
from collections import defaultdict
from dataclasses import replace
from random import Random

import numpy as np

from postwarden.models.classifier import Classifier
from postwarden.models.errors import PostwardenError
from postwarden.models.text.lexicon import Lexicon
from postwarden.models.text.tokens import tokenise
from postwarden.training.labelled import ANSWERS, UNLABELLED, Labelled
from postwarden.training.metrics import Flags
from postwarden.training.outcome import classify_labelled

log = logging.getLogger(__name__)

FEWEST_POSTS, FEWEST_OF_AN_ANSWER = 100, 10
_WITHHELD_ONE_IN = 5


def usable(labelled: Labelled, classifier: Classifier, lexicon: Lexicon) -> Labelled:
    """The rows that the bundle scores, with the labels that show enough of two answers. Refuses too few of either."""
    outcome = classify_labelled(classifier, labelled)
    rows = _with_a_label(outcome.labelled)
    copies = _copies(rows.texts, lexicon)
    _require_enough(len(copies))
    counts = {
        name: [sum(answer in given[each] for each in copies) for answer in range(len(ANSWERS[name]))]
        for name, given in rows.labels.items()
        if (given != UNLABELLED).any()
    }
    scarce = {
        name: f"{name} ({', '.join(f'{count} of {answer}' for answer, count in zip(ANSWERS[name], each, strict=True))})"
        for name, each in counts.items()
        if sorted(each)[-2] < FEWEST_OF_AN_ANSWER
    }
    if len(scarce) == len(counts):
        raise PostwardenError(
            f"the labels are all or nearly all the same, {'; '.join(scarce.values())}: "
            f"give at least {FEWEST_OF_AN_ANSWER} different posts for each of two answers, such as keep and remove"
        )
    for name, description in scarce.items():
        log.warning("Passing over %s: a label needs %d posts for two answers", description, FEWEST_OF_AN_ANSWER)
        rows = replace(rows, labels=rows.labels | {name: np.full_like(rows.labels[name], UNLABELLED)})
    if scarce:
        rows = _with_a_label(rows)
        _require_enough(len(_copies(rows.texts, lexicon)))
    if left_out := len(labelled.texts) - len(rows.texts):
        log.info("Leaving out %d rows that have no label, no text or an unsupported language", left_out)
    return rows


def withhold(rows: Labelled, lexicon: Lexicon, seed: int) -> Flags:
    """A fifth of the posts with each set of labels, and every copy of those."""
    copies = _copies(rows.texts, lexicon)
    Random(seed).shuffle(copies)
    copies.sort(key=lambda each: [given[each[0]] for given in rows.labels.values()])
    withheld = np.zeros(len(rows.texts), bool)
    withheld[[row for each in copies[::_WITHHELD_ONE_IN] for row in each]] = True
    return withheld


def _copies(texts: list[str], lexicon: Lexicon) -> list[list[int]]:
    """The rows of each post. Texts are one post if they differ only in case, spacing, mentions, links or disguise."""
    tokens = tokenise(texts, lexicon)
    words = np.split(tokens.words.hashes[tokens.ids], np.searchsorted(tokens.post_of_each(), range(1, len(texts))))
    rows = defaultdict(list)
    for row in range(len(texts)):
        rows[words[row].tobytes()].append(row)
    return list(rows.values())


def _with_a_label(rows: Labelled) -> Labelled:
    return rows.where(np.any([given != UNLABELLED for given in rows.labels.values()], axis=0))


def _require_enough(posts: int) -> None:
    if posts < FEWEST_POSTS:
        raise PostwardenError(
            f"only {posts} different posts in English or Hindi have a label: "
            f"give at least {FEWEST_POSTS}, and a thousand or more for a clear gain"
        )

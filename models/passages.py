"""From the scores of a post's passages to its own."""

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Floats
from postwarden.models.tasks import COLUMN, TASKS

# The worst of many doubtful passages is high by chance. Its odds are divided by this power of their number.
_CHANCE_POWER = 0.4
OUT_OF_CONTEXT = 6.0  # An excerpt's odds are divided by this, as a sentence often sounds worse alone.


def post_scores(scores: Floats, is_excerpt: NDArray[np.bool_], firsts: NDArray[np.intp]) -> Floats:
    """A post is as bad as its worst passage. Plainly harmless ones take nothing off, so padding doesn't help."""
    if len(firsts) == len(scores):
        return scores
    sizes, by_post = np.diff(firsts, append=len(scores)), scores[firsts]
    long = sizes > 1
    rows = np.repeat(long, sizes)
    by_post[long] = _of_long_posts(scores[rows], is_excerpt[rows], sizes[long])
    return by_post


def _of_long_posts(scores: Floats, is_excerpt: NDArray[np.bool_], sizes: NDArray[np.intp]) -> Floats:
    firsts = sizes.cumsum() - sizes
    divisors, toxicity = np.where(is_excerpt, OUT_OF_CONTEXT, 1), scores[:, COLUMN["toxicity"]]
    doubts = 4 * toxicity * (1 - toxicity) * ~is_excerpt
    others = (np.add.reduceat(doubts, firsts) - np.maximum.reduceat(doubts, firsts)).clip(min=0)
    divisors = divisors * np.repeat((1 + others) ** _CHANCE_POWER, sizes)
    lowered, changed = scores.copy(), divisors > 1
    lowered[changed] = with_odds_divided(scores[changed], divisors[changed].astype(np.float32))
    return _worst(lowered, sizes)


def worst_of(scores: Floats) -> Floats:
    worst: Floats = _worst(scores, np.array([len(scores)]))[0]
    return worst


def _worst(scores: Floats, sizes: NDArray[np.intp]) -> Floats:
    """For each post: each attribute's highest score, and for the other tasks those of its least harmless passage."""
    firsts, posts = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
    worst = np.maximum.reduceat(scores, firsts)
    for task in TASKS:
        if task.exclusive:
            least_harmless_first = np.lexsort((scores[:, task.first_column], posts))
            worst[:, task.columns] = scores[least_harmless_first[firsts], task.columns]
    return worst


def with_odds_divided(scores: Floats, divisors: Floats) -> Floats:
    lowered: Floats = scores / divisors[:, None]
    for task in TASKS:
        if task.exclusive:
            lowered[:, task.first_column] = scores[:, task.first_column]
            lowered[:, task.columns] /= lowered[:, task.columns].sum(axis=1, keepdims=True)
        else:
            lowered[:, task.columns] /= lowered[:, task.columns] + 1 - scores[:, task.columns]
    return lowered

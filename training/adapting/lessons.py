"""What the adapted bundle should say of each passage: of the community's posts, and of the anchors."""

from dataclasses import dataclass

import numpy as np

from postwarden.models.arrays import Floats, Ints
from postwarden.models.ensemble import Ensemble
from postwarden.models.questions import QUESTIONS
from postwarden.models.tasks import ATTRIBUTES, COLUMN
from postwarden.models.text.tokens import Tokens, tokenise
from postwarden.training.adapting.anchors import write_anchors
from postwarden.training.adapting.recipe import AdaptOptions
from postwarden.training.comparison import decisions
from postwarden.training.labelled import UNLABELLED, Labelled
from postwarden.training.metrics import Flags, Matrix

_ABUSE = ("severe_toxicity", "threat", "insult", "identity_attack")  # Profanity says what a post has, not what it is.
_KEPT = 0.05  # The most that a kept post should score.
_LEAST_REMOVED = 0.3  # Of the rows' weight. The packaged thresholds were chosen on sets with about this share.

type Chances = dict[str, Matrix]  # For each label: each passage's chance of each answer.


@dataclass(frozen=True)
class Lessons:
    """A row for each passage."""

    tokens: Tokens
    rows: Ints  # In the community's file, or -1 for an anchor.
    given: Labelled
    old_scores: Floats
    targets: Chances
    weights: Matrix

    @property
    def taught(self) -> list[str]:
        """The labels whose scores have to change."""
        return [name for name, old in chances(self.old_scores).items() if (old != self.targets[name]).any()]


def gather_lessons(labelled: Labelled, ensemble: Ensemble, options: AdaptOptions, seed: int) -> Lessons:
    anchors, anchor_weights = write_anchors(ensemble.score(labelled.texts).hindi.mean(), options, seed)
    texts, weights = labelled.texts + anchors, np.concatenate([_row_weights(labelled), anchor_weights])
    tokens = tokenise(texts, ensemble.lexicon)
    scores = ensemble.passage_scores(tokens)
    rows = np.where(tokens.posts < len(labelled.texts), tokens.posts, -1).astype(np.int32)
    # A post is as bad as its worst passage, so only that one can be blamed. Its others keep their scores, if not kept.
    decided = np.where(rows < 0, UNLABELLED, decisions(labelled)[rows])
    speaks = (rows >= 0) & (_worst(tokens.posts, scores) | (decided == 0))
    labels = {name: np.where(speaks, given[rows], UNLABELLED) for name, given in labelled.labels.items()}
    given = Labelled([""] * len(rows), [texts[post] for post in tokens.posts], labels)
    weights = weights[tokens.posts] / np.bincount(tokens.posts)[tokens.posts]
    return Lessons(tokens, rows, given, scores, _targets(given, scores), weights)


def chances(scores: Floats) -> Chances:
    of_questions = {question.name: question.odds(scores).astype(float) for question in QUESTIONS}
    return of_questions | {name: _yes_or_no(scores[:, COLUMN[name]].astype(float)) for name in ATTRIBUTES.classes}


def _targets(given: Labelled, old_scores: Floats) -> Chances:
    """A row's labels, else what they imply for the policy's other rules, else its old scores."""
    targets, decided, labels = chances(old_scores), decisions(given), given.labels
    # Any one rule flags a post, so all their scores have to come down for it to be allowed. To flag it, one will do.
    # Where no row labels offence, that rule is left to `offense.py`.
    for name in ("toxicity", *_ABUSE, *(["offense"] if (labels["offense"] != UNLABELLED).any() else [])):
        targets[name][(decided == 0) & (targets[name][:, 1] > _KEPT)] = (1 - _KEPT, _KEPT)
    abusive = np.any([labels[name] == 1 for name in _ABUSE], axis=0) | ((decided == 1) & (labels["offense"] != 1))
    targets["toxicity"][abusive] = (0, 1)
    for name, answers in labels.items():
        known = answers != UNLABELLED
        targets[name][known] = np.eye(targets[name].shape[1])[answers[known]]
    return targets


def _row_weights(labelled: Labelled) -> Matrix:
    """Where removals are rare, true chances would seldom reach a threshold, and the bundle would allow everything."""
    decided = decisions(labelled)
    kept, removed = (max(int((decided == each).sum()), 1) for each in (0, 1))
    return np.where(decided == 1, max(1, kept / removed * _LEAST_REMOVED / (1 - _LEAST_REMOVED)), 1.0)


def _worst(posts: Ints, scores: Floats) -> Flags:
    worst_first = np.lexsort((-scores[:, COLUMN["toxicity"]], posts))
    return np.isin(np.arange(len(posts)), worst_first[np.flatnonzero(np.diff(posts, prepend=-1))])


def _yes_or_no(chance: Matrix) -> Matrix:
    return np.column_stack([1 - chance, chance])

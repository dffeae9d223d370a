"""A majority vote that gives scores: the median voter is with the majority, wherever a yes-or-no cut falls."""

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.tasks import Task

_LAST_QUESTION = 3  # Classes. Those before them each answer a yes-or-no question: NOT, and then UNT.


def vote(task: Task, voters: list[Floats]) -> Floats:
    """From each voter's logits for the task."""
    if len(voters) == 1:
        return voters[0]
    if not task.exclusive:
        return np.asarray(np.median(voters, axis=0))
    scores = np.stack([task.probabilities(logits) for logits in voters]).astype(np.float64)
    voted = np.ones(scores.shape[1:])
    for first in range(len(task.classes) - _LAST_QUESTION):
        share = np.median(scores[..., first] / scores[..., first:].sum(axis=2), axis=0)
        voted[:, first] *= share
        voted[:, first + 1 :] *= 1 - share[:, None]
    last = scores[..., -_LAST_QUESTION:]
    shares = np.median(last / last.sum(axis=2, keepdims=True), axis=0)
    voted[:, -_LAST_QUESTION:] *= shares / shares.sum(axis=1, keepdims=True)
    return np.asarray(np.log(voted.clip(min=1e-12)), np.float32)

"""Texts with their targets, as the members learn from them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.tasks import COLUMN, TASKS, Task
from postwarden.training.labelled import Labelled

_HARMLESS = 0.9  # The least score for each of NAG and NOT.


@dataclass(frozen=True)
class Rows:
    texts: list[str]
    targets: Floats  # NaN where a row has no label.
    weights: Floats

    def take(self, chosen: np.ndarray) -> Rows:
        return Rows([self.texts[row] for row in chosen], self.targets[chosen], self.weights[chosen])

    def sample(self, share: float, random: np.random.Generator) -> Rows:
        return self.take(np.flatnonzero(random.random(len(self.texts)) < share))

    def harmless(self) -> Rows:
        return self.take(np.flatnonzero(self.targets[:, [COLUMN["NAG"], COLUMN["NOT"]]].min(axis=1) > _HARMLESS))

    def rewritten(self, rewrite: Callable[[str], str | None]) -> Rows:
        """Under the same labels. A row that `rewrite` has nothing for is left out."""
        texts = list(map(rewrite, self.texts))
        kept = np.flatnonzero([text is not None for text in texts])
        return Rows([text for text in texts if text is not None], self.targets[kept], self.weights[kept])


def human_rows(labelled: Labelled) -> Rows:
    return Rows(labelled.texts, labelled.targets(), np.ones(len(labelled.texts), np.float32))


def taught_tasks(targets: Floats) -> list[Task]:
    """Those with a label for every class, and not the same one on every row. One attribute of six would mislead."""
    lowest, highest = np.fmin.reduce(targets, initial=np.inf), np.fmax.reduce(targets, initial=-np.inf)
    return [
        task for task in TASKS if np.isfinite(lowest[task.columns]).all() and (lowest < highest)[task.columns].any()
    ]


def join(parts: list[Rows]) -> Rows:
    return Rows(
        [text for part in parts for text in part.texts],
        np.concatenate([part.targets for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )

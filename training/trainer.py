"""What every member's training has in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from postwarden.models.arrays import Ints, Tensors, grouped
from postwarden.models.gru.tables import stored
from postwarden.models.gru.torch_gru import COPY
from postwarden.models.members import StoredMember
from postwarden.training.corpus import Corpus
from postwarden.training.descent import Examples
from postwarden.training.progress import Progress
from postwarden.training.recipe import ContextRecipe, Schedule

if TYPE_CHECKING:
    from postwarden.models.gru.context import ContextEncoder

type Encoders = dict[str, tuple[Tensors, ContextEncoder]]  # A recipe's variants share them, and what they remember.


@dataclass(frozen=True)
class Trainer:
    kind: str
    options: dict[str, Any]
    examples: Examples
    fit: Callable[[Ints], Tensors] | None  # One copy's weights, from the examples with these numbers.
    shared: Tensors = field(default_factory=dict)  # What every copy uses, and no label went into.
    gives_features: bool = False
    context: ContextEncoder | None = None

    def member(self, copies: list[Tensors]) -> StoredMember:
        if self.kind == "gru" and len(copies) > 1:
            groups = (grouped(COPY.format(number), stored(copy)) for number, copy in enumerate(copies))
            tensors = {name: values for group in groups for name, values in group.items()}
        else:  # The mean of linear models is one.
            tensors = stored({name: np.mean([copy[name] for copy in copies], axis=0) for name in copies[0]})
        return StoredMember(self.kind, self.options, self.shared | tensors, self.gives_features)


@dataclass(frozen=True)
class Materials:
    """What a trainer is made from."""

    corpus: Corpus
    data: Path
    seed: int
    progress: Progress
    encoders: Encoders

    def examples(self, schedule: Schedule | None) -> Examples:
        return self._examples[schedule.labels if schedule else "people"]

    def encoder(self, recipe: ContextRecipe) -> tuple[Tensors, ContextEncoder]:
        from postwarden.training.frozen_encoder import freeze  # It needs transformers.

        if repr(recipe) not in self.encoders:
            self.encoders[repr(recipe)] = freeze(recipe)
        return self.encoders[repr(recipe)]

    @cached_property
    def _examples(self) -> dict[str, Examples]:
        return {labels: Examples.of(rows, self.corpus.lexicon) for labels, rows in self.corpus.by_labels.items()}

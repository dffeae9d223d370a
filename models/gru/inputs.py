"""Turn tokens into what the network reads."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from postwarden.models.arrays import Ints
from postwarden.models.features.bags import Bags, pack_bags
from postwarden.models.features.ngrams import char_ngrams
from postwarden.models.gru.tables import on_device
from postwarden.models.gru.vectors import WordVectors
from postwarden.models.options import GruOptions
from postwarden.models.text.tokens import Tokens

if TYPE_CHECKING:
    from postwarden.models.gru.context import ContextEncoder


class Padded(NamedTuple):
    """Passages side by side, with time as the first axis."""

    table_rows: Bags | None  # For each of their distinct words, as are `vectors`.
    vectors: Tensor | None
    ids: Tensor
    lengths: Tensor
    contexts: Tensor | None  # By step, passage and encoder layer.


class Reader:
    """All that a bundle's networks share, and that none of them learns."""

    def __init__(
        self, options: GruOptions, vectors: WordVectors | None = None, context: ContextEncoder | None = None
    ) -> None:
        self._options, self._vectors, self.context = options, vectors, context
        self.table_rows = (options.words == "tuned") * (len(vectors) + 1) if vectors else options.buckets

    def padder(self, tokens: Tokens, device: torch.device) -> Callable[[Ints], Padded]:
        """Return a function that pads the given passages, and puts only them and their own words on the device."""
        options, words = self._options, tokens.words
        if self._vectors:
            rows, vectors = self._vectors.look_up(words)
            # Unknown words share the table's first row.
            bags = Bags(rows + 1, np.arange(len(rows), dtype=np.int32), np.ones_like(rows))
        else:
            bags, vectors = char_ngrams(words, options.shortest, options.longest, options.buckets), None
        contexts_of = self.context.reader(words) if self.context else None

        def pad(passages: Ints) -> Padded:
            lengths = tokens.lengths[passages]
            ids = tokens.ids[tokens.starts[passages] + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)]
            distinct, own_ids = np.unique(ids, return_inverse=True)
            return Padded(
                pack_bags(bags, distinct) if self.table_rows else None,
                None if vectors is None else on_device(vectors[distinct], device),
                on_device(own_ids, device),
                on_device(lengths, device),
                contexts_of(ids, lengths).to(device) if contexts_of else None,
            )

        return pad


def of_like_length(lengths: Ints, most_steps: int) -> Iterator[Ints]:
    """Groups of rows that have no more than `most_steps` between them once padded."""
    longest_first, start = np.argsort(-lengths, kind="stable").astype(np.int32), 0
    while start < len(lengths):
        size = max(most_steps // int(lengths[longest_first[start]]), 1)
        yield longest_first[start : start + size]
        start += size

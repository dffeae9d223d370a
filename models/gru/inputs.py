"""Turn tokens into what the network reads."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.arrays import Ints
from models.features.bags import Bags, pack_bags
from models.features.ngrams import char_ngrams
from models.gru.tables import on_device
from models.gru.vectors import WordVectors
from models.options import GruOptions
from models.text.tokens import Tokens

if TYPE_CHECKING:
    from models.gru.context import ContextEncoder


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

    def padder(self, tokens: Tokens, device: torch.device, narrows: bool = True) -> Callable[[Ints], Padded]:
        """A function of the passages wanted. What depends on a word alone is worked out once.

        One that narrows keeps only those passages' words. That spares a CPU work, but would keep a GPU waiting.
        """
        options, words = self._options, tokens.words
        if self._vectors:
            rows, known = self._vectors.look_up(words)
            # Unknown words share the table's first row.
            bags = Bags(rows + 1, np.arange(len(rows), dtype=np.int32), np.ones_like(rows))
            vectors = on_device(known, device)
        else:
            bags, vectors = char_ngrams(words, options.shortest, options.longest, options.buckets), None
        every_id, contexts_of = on_device(tokens.ids, device), self.context.reader(words) if self.context else None

        def pad(passages: Ints) -> Padded:
            sizes = tokens.lengths[passages]
            starts, lengths = on_device(tokens.starts[passages], device), on_device(sizes, device)
            ids = every_id[starts + torch.arange(int(sizes.max()), device=device)[:, None].minimum(lengths - 1)]
            contexts = contexts_of(ids.cpu().numpy(), sizes).to(device) if contexts_of else None
            own_bags, own_vectors = bags, vectors
            if narrows:
                distinct, ids = torch.unique(ids, return_inverse=True)
                own_bags, own_vectors = (
                    pack_bags(bags, distinct.numpy()),
                    None if vectors is None else vectors[distinct],
                )
            return Padded(own_bags if self.table_rows else None, own_vectors, ids, lengths, contexts)

        return pad


def of_like_length(lengths: Ints, most_steps: int) -> Iterator[Ints]:
    """Groups of rows that have no more than `most_steps` between them once padded."""
    longest_first, start = np.argsort(-lengths, kind="stable").astype(np.int32), 0
    while start < len(lengths):
        size = max(most_steps // int(lengths[longest_first[start]]), 1)
        yield longest_first[start : start + size]
        start += size

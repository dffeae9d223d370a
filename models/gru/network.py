"""The network's definition. It trains the GRU and runs it on a GPU."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.features.bags import Bags, pack_bags
from models.options import GruOptions
from models.tasks import OUTPUTS
from models.text.tokens import Tokens


class Padded(NamedTuple):
    """Passages side by side, with time as the first axis."""

    subwords: Bags  # For each of their distinct words.
    ids: Tensor
    lengths: Tensor


def pad(tokens: Tokens, subwords: Bags, device: torch.device) -> Padded:
    steps = np.arange(tokens.lengths.max())[:, None]
    ids = tokens.ids[tokens.starts + np.minimum(steps, tokens.lengths - 1)]
    distinct, local_ids = np.unique(ids, return_inverse=True)
    return Padded(
        pack_bags(subwords, distinct),
        torch.from_numpy(local_ids).to(device),
        torch.from_numpy(tokens.lengths).to(device),
    )


def bag_sums(table: Tensor, packed: Bags, sparse: bool = False) -> Tensor:
    """The twin of `sum_bags` that gradients flow through."""
    rows, starts, sizes = (torch.from_numpy(part).to(table.device) for part in packed)
    return functional.embedding_bag(rows, table, starts, mode="sum", sparse=sparse) * sizes.rsqrt()[:, None]


class BagTable(nn.Module):
    def __init__(self, buckets: int, width: int, spread: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(buckets, width) * spread)

    def sums(self, packed: Bags) -> Tensor:
        return bag_sums(self.weight, packed, sparse=True)


class GruNetwork(nn.Module):
    def __init__(self, options: GruOptions, dropout: float = 0.0, word_dropout: float = 0.0) -> None:
        super().__init__()
        self.table = BagTable(options.buckets, options.width, spread=0.1)
        # Two one-way layers keep padding out of the backward pass without packed sequences, which train slowly.
        self.forwards = nn.GRU(options.width, options.units)
        self.backwards = nn.GRU(options.width, options.units)
        self.attention = nn.Linear(2 * options.units, 1, bias=False)
        self.hidden = nn.Linear(6 * options.units, options.hidden)
        self.output = nn.Linear(options.hidden, OUTPUTS)
        self.dropout = nn.Dropout(dropout)
        self.word_dropout = word_dropout

    def forward(self, batch: Padded) -> Tensor:
        vectors = functional.embedding(batch.ids, self.dropout(self.table.sums(batch.subwords)))
        if self.training:
            vectors = vectors * (torch.rand_like(vectors[..., :1]) >= self.word_dropout)
        steps = torch.arange(len(batch.ids), device=batch.ids.device)[:, None]
        present = (steps < batch.lengths)[..., None]
        mirror = (batch.lengths - 1 - steps).clamp(min=0)

        ahead, _ = self.forwards(vectors)
        behind, _ = self.backwards(_reorder(vectors, mirror))
        states = torch.cat([ahead, _reorder(behind, mirror)], dim=2)

        padding = torch.where(present, 0.0, -1e4)
        mean = (states * (present / batch.lengths[:, None])).sum(dim=0)
        peak = (states + padding).max(dim=0).values
        attended = (states * (self.attention(states) + padding).softmax(dim=0)).sum(dim=0)
        pooled = self.dropout(torch.cat([mean, peak, attended], dim=1))
        logits: Tensor = self.output(self.hidden(pooled).relu())
        return logits


def _reorder(values: Tensor, steps: Tensor) -> Tensor:
    return values.gather(0, steps[..., None].expand_as(values))

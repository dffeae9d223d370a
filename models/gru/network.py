"""The network's definition. It trains the GRU, and runs it on a GPU or in a shape that the kernel doesn't cover."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from postwarden.models.gru.inputs import Padded, Reader
from postwarden.models.gru.pooling import Pooler
from postwarden.models.gru.tables import BagTable
from postwarden.models.options import GruOptions
from postwarden.models.tasks import OUTPUTS


class Dropouts(NamedTuple):
    values: float = 0.0
    words: float = 0.0
    channels: float = 0.0  # The same ones all along a passage: spatial dropout.


class GruNetwork(nn.Module):
    def __init__(self, options: GruOptions, reader: Reader, dropouts: Dropouts = Dropouts()) -> None:  # noqa: B008
        super().__init__()
        self._options, self._dropouts = options, dropouts
        if reader.table_rows:  # It holds the words' vectors, or what tuning adds to them.
            self.table = BagTable(reader.table_rows, options.width, spread=0.1 if options.words == "learnt" else 0)
        context_layers, context_width = reader.context.shape if reader.context else (0, 0)
        if context_layers:
            self.layer_mix = nn.Parameter(torch.zeros(context_layers))
        cell = nn.GRU if options.cell == "gru" else nn.LSTM
        # Two one-way stacks keep padding out of the backward pass without packed sequences, which train slowly.
        self.forwards = cell(options.width + context_width, options.units, options.layers)
        if options.bidirectional:
            self.backwards = cell(options.width + context_width, options.units, options.layers)
        self.attention = Pooler(options)
        if options.hidden:
            self.hidden = nn.Linear(self.attention.width, options.hidden)
        self.output = nn.Linear(options.hidden or self.attention.width, OUTPUTS)

    def forward(self, batch: Padded) -> tuple[Tensor, Tensor]:
        """Each passage's logits, and the features that they come from."""
        vectors = self._vectors(batch)
        states, _ = self.forwards(vectors)
        if self._options.bidirectional:
            mirror = (batch.lengths - 1 - torch.arange(len(vectors), device=vectors.device)[:, None]).clamp(min=0)
            behind, _ = self.backwards(_reorder(vectors, mirror))
            states = torch.cat([states, _reorder(behind, mirror)], dim=2)
        features = self._dropped(self.attention(states, batch.lengths))
        if self._options.hidden:
            features = getattr(self.hidden(features), self._options.activation)()
        return self.output(features), features

    def _vectors(self, batch: Padded) -> Tensor:
        words = batch.vectors
        if batch.table_rows:
            learnt = self._dropped(self.table.sums(batch.table_rows))
            words = learnt if words is None else words + learnt
        assert words is not None
        vectors = functional.embedding(batch.ids, words)
        if batch.contexts is not None:
            vectors = torch.cat([vectors, self.layer_mix.softmax(dim=0) @ batch.contexts], dim=2)
        if self.training and self._dropouts.words:
            vectors = vectors * (torch.rand_like(vectors[..., :1]) >= self._dropouts.words)
        if self.training and self._dropouts.channels:
            vectors = vectors * functional.dropout(torch.ones_like(vectors[0]), self._dropouts.channels)
        return vectors

    def _dropped(self, values: Tensor) -> Tensor:
        return functional.dropout(values, self._dropouts.values, self.training)


def _reorder(values: Tensor, steps: Tensor) -> Tensor:
    return values.gather(0, steps[..., None].expand_as(values))

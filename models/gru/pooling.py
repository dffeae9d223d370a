"""From a passage's states to one vector."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from postwarden.models.options import GruOptions, Pooling

_ABSENT = -1e4
_ATTENTION_WIDTH = 64


class Pooler(nn.Module):
    """Its weights are the attention's."""

    def __init__(self, options: GruOptions) -> None:
        super().__init__()
        self._kinds, self._units = options.pooling, options.units
        states = options.units * (1 + options.bidirectional)
        self.width = states * len(self._kinds)
        if "attention" in self._kinds:
            self.weight = nn.Linear(states, 1).weight
        if {"soft_attention", "sharp_attention"} & set(self._kinds):  # Rei and Søgaard's (2019).
            inner = _ATTENTION_WIDTH
            self.layers = nn.Sequential(
                nn.Linear(states, inner), nn.Tanh(), nn.Linear(inner, inner), nn.Tanh(), nn.Linear(inner, 1)
            )

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        present = (torch.arange(len(states), device=states.device)[:, None] < lengths)[..., None]
        return torch.cat([self._pool(kind, states, lengths, present) for kind in self._kinds], dim=1)

    def _pool(self, kind: Pooling, states: Tensor, lengths: Tensor, present: Tensor) -> Tensor:
        padding = torch.where(present, 0.0, _ABSENT)
        match kind:
            case "mean":
                return (states * (present / lengths[:, None])).sum(dim=0)
            case "max":
                return (states + padding).max(dim=0).values
            case "second_max":  # Of a lone token, its own.
                peak, steps = (states + padding).max(dim=0)
                second = (states + padding).scatter(0, steps[None], _ABSENT).max(dim=0).values
                return torch.where(lengths[:, None] > 1, second, peak)
            case "last":  # The backward stack ends at the first token.
                last = states[lengths - 1, torch.arange(len(lengths), device=lengths.device), : self._units]
                return torch.cat([last, states[0, :, self._units :]], dim=1)
            case "attention":
                scores = functional.linear(states, self.weight)
            case "sharp_attention":
                scores = self.layers(states)
            case "soft_attention":  # The softmax then gives sigmoids over their sum.
                scores = functional.logsigmoid(self.layers(states))
        return (states * (scores + padding).softmax(dim=0)).sum(dim=0)

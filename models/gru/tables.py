"""Weights between torch and a bundle, where a table of vectors is kept in 8 bits."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from postwarden.models.arrays import Tensors
from postwarden.models.features.bags import Bags


class BagTable(nn.Module):
    def __init__(self, buckets: int, width: int, spread: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(buckets, width) * spread if spread else torch.zeros(buckets, width))

    def sums(self, packed: Bags) -> Tensor:
        return bag_sums(self.weight, packed, sparse=True)


def bag_sums(table: Tensor, packed: Bags, sparse: bool = False) -> Tensor:
    """The twin of `sum_bags` that gradients flow through."""
    rows, starts, sizes = (on_device(part, table.device) for part in packed)
    return functional.embedding_bag(rows, table, starts, mode="sum", sparse=sparse) * sizes.rsqrt()[:, None]


def on_device(values: NDArray[Any], device: torch.device) -> Tensor:
    """A copy to a GPU is from pinned memory, so that it is queued and not waited for."""
    tensor = torch.from_numpy(values)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def weights_of(module: nn.Module) -> Tensors:
    return {name: values.contiguous().numpy() for name, values in module.state_dict().items()}


def stored(weights: Tensors) -> Tensors:
    """With the table, if there is one, in 8 bits and a scale for each column."""
    tensors = dict(weights)
    if (table := tensors.pop("table.weight", None)) is not None:
        scales = np.abs(table).max(axis=0).clip(min=1e-6) / 127
        tensors |= {"table": np.rint(table / scales).astype(np.int8), "scales": scales}
    return tensors


def restore(module: nn.Module, tensors: Tensors) -> None:
    """For serving."""
    weights = dict(tensors)
    if "table" in weights:
        weights["table.weight"] = weights.pop("table") * weights.pop("scales")
    module.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    module.eval()

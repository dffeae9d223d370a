"""Serve the GRU through torch."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from postwarden.models.arrays import Floats, Later, Tensors, within
from postwarden.models.device import CPU
from postwarden.models.gru.inputs import Reader, of_like_length
from postwarden.models.gru.network import GruNetwork
from postwarden.models.gru.tables import restore
from postwarden.models.gru.vectors import WordVectors
from postwarden.models.options import GruOptions
from postwarden.models.tasks import OUTPUTS, probabilities
from postwarden.models.text.tokens import Tokens

if TYPE_CHECKING:
    from postwarden.models.gru.context import ContextEncoder

VECTORS, CONTEXT, COPY = "vectors", "context", "copy{}"  # Groups of tensors. A lone network's are in none.
# Tokens that are worked on at once, padding included. With a context encoder's vectors, each is many times larger.
_TOKENS_ON_A_CPU, _TOKENS_ON_A_GPU, _TOKENS_IN_CONTEXT = 1 << 11, 1 << 15, 1 << 12


def load_reader(options: GruOptions, tensors: Tensors, device: str, context: ContextEncoder | None = None) -> Reader:
    """`context` is the tensors' own encoder, if it is loaded already."""
    if not context and (encoder := within(CONTEXT, tensors)):
        from postwarden.models.gru.context import ContextEncoder

        context = ContextEncoder(encoder, device)
    vectors = within(VECTORS, tensors)
    return Reader(options, WordVectors(options, vectors) if vectors else None, context)


class TorchGru:
    """One network, or several copies that were trained apart."""

    def __init__(
        self, options: GruOptions, tensors: Tensors, device: str, context: ContextEncoder | None = None
    ) -> None:
        torch.set_num_threads(1)  # Workers scale by processes, whose threads would spin against each other's.
        self.as_on_a_gpu = device != CPU
        self._device, self._reader = torch.device(device), load_reader(options, tensors, device, context)
        copies: list[Tensors] = []
        while copy := within(COPY.format(len(copies)), tensors):
            copies.append(copy)
        self._networks = []
        for copy in copies or [{name: values for name, values in tensors.items() if "/" not in name}]:
            self._networks.append(network := GruNetwork(options, self._reader))
            restore(network, copy)
            network.to(self._device)

    def logits(self, tokens: Tokens, features: Floats) -> Later:
        """The copies' mean."""
        outputs = self._start(tokens, lambda logits, _: logits, OUTPUTS)
        return lambda: outputs().mean(axis=1)

    def features(self, tokens: Tokens, features: Floats) -> Floats:
        """Each copy's scores and last layer, copy after copy."""
        width = OUTPUTS + self._networks[0].output.in_features
        outputs = self._start(tokens, lambda *both: torch.hstack(both), width)()
        for copy in range(len(self._networks)):
            outputs[:, copy, :OUTPUTS] = probabilities(outputs[:, copy, :OUTPUTS])
        return outputs.reshape(len(outputs), outputs.shape[1] * width)

    @torch.inference_mode()
    def _start(self, tokens: Tokens, wanted: Callable[[Tensor, Tensor], Tensor], width: int) -> Later:
        """Queue every group of passages. A GPU works through them while the caller runs the other members."""
        pad, queued = self._reader.padder(tokens, self._device), []
        on_a_gpu = _TOKENS_IN_CONTEXT if self._reader.context else _TOKENS_ON_A_GPU
        with torch.autocast(self._device.type, torch.float16, enabled=self.as_on_a_gpu):
            for passages in of_like_length(tokens.lengths, on_a_gpu if self.as_on_a_gpu else _TOKENS_ON_A_CPU):
                batch = pad(passages)
                by_copy = torch.stack([wanted(*network(batch)) for network in self._networks], dim=1)
                queued.append((passages, by_copy.float().to(CPU, non_blocking=True)))

        def collect() -> Floats:
            if self._device.type == "cuda":
                torch.cuda.synchronize(self._device)
            outputs = np.empty((len(tokens.starts), len(self._networks), width), np.float32)
            for passages, by_copy in queued:
                outputs[passages] = by_copy.numpy()
            return outputs

        return collect

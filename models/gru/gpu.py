"""The GRU through torch, for a GPU."""

import numpy as np
import torch

from models.arrays import Floats, Tensors
from models.features.ngrams import char_ngrams
from models.gru.network import GruNetwork, pad
from models.options import GruOptions
from models.tasks import OUTPUTS
from models.text.tokens import Tokens

_PASSAGES_A_CALL = 1024


class TorchGru:
    def __init__(self, options: GruOptions, tensors: Tensors, device: str) -> None:
        weights = dict(tensors)
        weights["table.weight"] = weights.pop("table") * weights.pop("scales")
        self._options, self._device = options, torch.device(device)
        self._network = GruNetwork(options)
        self._network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
        self._network.to(self._device).eval()

    @torch.inference_mode()
    def logits(self, tokens: Tokens, features: Floats) -> Floats:
        subwords = char_ngrams(tokens.words, self._options.shortest, self._options.longest, self._options.buckets)
        by_length = np.argsort(tokens.lengths).astype(np.int32)
        logits = np.empty((len(by_length), OUTPUTS), np.float32)
        for first in range(0, len(by_length), _PASSAGES_A_CALL):
            passages = by_length[first : first + _PASSAGES_A_CALL]
            logits[passages] = self._network(pad(tokens.only(passages), subwords, self._device)).cpu().numpy()
        return logits

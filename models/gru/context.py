"""Each token's vectors in its context, from a frozen transformer that the bundle holds whole."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel

from postwarden.models.arrays import Ints, Tensors, from_tensor, within
from postwarden.models.gru.inputs import of_like_length
from postwarden.models.gru.tables import restore
from postwarden.models.text.words import Words

_MOST_PIECES = 3  # Of a word, so that the longest passage fits in 512.
_PIECES_A_CALL = 1 << 13  # Padding included. Every layer's states are held for each.


class ContextEncoder:
    def __init__(self, tensors: Tensors, device: str, remembers: bool = False) -> None:
        """One that remembers reads each passage once, which suits training. Its memory has no bound."""
        about = from_tensor(tensors["about"])
        self._layers, self._first, self._last, self._unknown = (
            about[name] for name in ("layers", "first_piece", "last_piece", "unknown_piece")
        )
        self._tokeniser = Tokenizer.from_str(about["tokeniser"])
        self._tokeniser.no_padding()
        self._tokeniser.enable_truncation(_MOST_PIECES)
        config = AutoConfig.for_model(**about["config"])
        self._encoder = AutoModel.from_config(config, trust_remote_code=False)  # type: ignore[no-untyped-call]
        restore(self._encoder, within("weights", tensors))
        self._encoder.to(device)
        self._memory: dict[bytes, Tensor] | None = {} if remembers else None
        self.shape = (len(self._layers), config.hidden_size)

    def reader(self, words: Words) -> Callable[[Ints, Ints], Tensor]:
        """A function of passages' words, side by side, and their lengths."""
        spellings = words.spellings()

        @cache
        def pieces_of(word: int) -> list[int]:
            spelling = " " + spellings[word].encode(errors="replace").decode()  # Half an emoji can't be UTF-8.
            return self._tokeniser.encode(spelling, add_special_tokens=False).ids or [self._unknown]

        def read(ids: Ints, lengths: Ints) -> Tensor:
            passages = [column[:length] for column, length in zip(ids.T, lengths, strict=True)]
            keys = [words.hashes[passage].tobytes() for passage in passages]
            known = {} if self._memory is None else self._memory
            if new := {key: passage for key, passage in zip(keys, passages, strict=True) if key not in known}:
                pieces = [list(map(pieces_of, passage.tolist())) for passage in new.values()]
                sizes, new_keys = np.array([sum(map(len, each)) + 2 for each in pieces], np.int32), list(new)
                for rows in of_like_length(sizes, _PIECES_A_CALL):
                    encoded = self._encode([pieces[row] for row in rows])
                    known.update(zip([new_keys[row] for row in rows], encoded, strict=True))
            return pad_sequence([known[key] for key in keys]).float()

        return read

    @torch.no_grad()
    def _encode(self, passages: list[list[list[int]]]) -> list[Tensor]:
        """A word's vectors are those of its first piece."""
        rows = [[self._first, *(piece for word in passage for piece in word), self._last] for passage in passages]
        ids = pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=-1).to(self._encoder.device)
        states = self._encoder(ids.clamp(min=0), attention_mask=ids >= 0, output_hidden_states=True).hidden_states
        chosen = torch.stack([states[layer] for layer in self._layers], dim=2).half()
        return [chosen[row, np.cumsum([1, *map(len, passage[:-1])])] for row, passage in enumerate(passages)]

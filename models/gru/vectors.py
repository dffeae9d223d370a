"""Word vectors that were learnt beforehand, and like ones composed for the words that they lack."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from postwarden.models.arrays import Floats, Ints, Tensors, within
from postwarden.models.features.bags import pack_bags
from postwarden.models.features.ngrams import char_ngrams
from postwarden.models.gru.tables import BagTable, restore
from postwarden.models.hashtags.space import ABSENT, rows_of
from postwarden.models.options import GruOptions
from postwarden.models.text.words import Words

_WORDS_A_CALL = 2048
_ALPHABET, _LETTER_WIDTH, _LETTER_UNITS = 0x1000, 32, 96  # Code points beyond Devanagari share places.


class _NgramComposer(nn.Module):
    """As fastText does it."""

    def __init__(self, options: GruOptions) -> None:
        super().__init__()
        self._shape = (options.shortest, options.longest, options.buckets)
        self.table, self.bias = BagTable(options.buckets, options.width), nn.Parameter(torch.zeros(options.width))

    def of(self, words: Words) -> Callable[[Ints], Tensor]:
        ngrams = char_ngrams(words, *self._shape)
        return lambda chosen: self.table.sums(pack_bags(ngrams, chosen)) + self.bias


class _CharacterComposer(nn.Module):
    """After Mishra et al. (2018): each letter is read in the context of its word."""

    def __init__(self, options: GruOptions) -> None:
        super().__init__()
        self.letters = nn.Embedding(_ALPHABET, _LETTER_WIDTH)
        self.recurrence = nn.LSTM(_LETTER_WIDTH, _LETTER_UNITS, bidirectional=True)
        self.output = nn.Linear(2 * _LETTER_UNITS, options.width)

    def of(self, words: Words) -> Callable[[Ints], Tensor]:
        def compose(chosen: Ints) -> Tensor:
            starts, lengths = words.bounds[chosen], words.bounds[chosen + 1] - words.bounds[chosen]
            codes = words.codes.take(starts + np.arange(lengths.max())[:, None], mode="clip") % _ALPHABET
            letters = self.letters(torch.from_numpy(codes.astype(np.int64)))
            states, _ = self.recurrence(pack_padded_sequence(letters, lengths.tolist(), enforce_sorted=False))
            vectors: Tensor = self.output(pad_packed_sequence(states, padding_value=-1)[0].max(dim=0).values)
            return vectors

        return compose


def composer_for(options: GruOptions) -> _NgramComposer | _CharacterComposer:
    return _NgramComposer(options) if options.unknown_words == "ngrams" else _CharacterComposer(options)


class WordVectors:
    def __init__(self, options: GruOptions, tensors: Tensors) -> None:
        self._hashes, self._vectors, self._composer = tensors["hashes"], tensors["vectors"], composer_for(options)
        restore(self._composer, within("composer", tensors))

    def __len__(self) -> int:
        return len(self._hashes)

    @torch.no_grad()
    def look_up(self, words: Words) -> tuple[Ints, Floats]:
        """Each word's row, or ABSENT, and its vector."""
        rows = rows_of(self._hashes, words.hashes)
        vectors, compose = self._vectors[rows].astype(np.float32), self._composer.of(words)
        unknown = np.flatnonzero(rows == ABSENT).astype(np.int32)
        for first in range(0, len(unknown), _WORDS_A_CALL):
            chosen = unknown[first : first + _WORDS_A_CALL]
            vectors[chosen] = compose(chosen).numpy()
        return rows, vectors

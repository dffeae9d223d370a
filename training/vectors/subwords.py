"""fastText's subwords: a word's vector is the mean of its own row and the rows of its hashed character n-grams."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from postwarden.models.arrays import Bytes, Ints
from postwarden.models.features.bags import Bags
from postwarden.models.jit import kernel
from postwarden.models.language.fasttext import add_ngrams

_END_OF_LINE = b"</s>"  # fastText gives this word no n-grams.


class Ngrams(NamedTuple):
    shortest: int  # In characters.
    longest: int
    buckets: int


def subword_bags(words: Sequence[bytes], ngrams: Ngrams, vocabulary_size: int) -> Bags:
    """Return each word's rows in a table that has a row for every word of the vocabulary, then one for every bucket."""
    marked = [b"" if word == _END_OF_LINE else b"<" + word + b">" for word in words]
    bounds = np.cumsum([0, *map(len, marked)], dtype=np.int32)
    longest = min(ngrams.longest, max(map(len, marked))) if ngrams.buckets else 0
    text = np.frombuffer(b"".join(marked), np.uint8)
    return _bags(text, bounds, ngrams._replace(longest=longest), vocabulary_size)


def averaging_matrix(bags: Bags, table_rows: int) -> csr_array:
    """Return the sparse matrix whose product with the table is the words' vectors."""
    weights = np.repeat(1 / bags.sizes, bags.sizes).astype(np.float32)
    return csr_array((weights, bags.rows, np.append(bags.starts, len(bags.rows))), shape=(len(bags.sizes), table_rows))


@kernel
def _bags(text: Bytes, bounds: Ints, ngrams: Ngrams, first_bucket: int) -> Bags:
    count, most_a_byte = len(bounds) - 1, max(ngrams.longest - max(ngrams.shortest, 1) + 1, 1)
    rows, hashes = np.empty(count + len(text) * most_a_byte, np.int32), np.empty(len(text) * most_a_byte + 1, np.uint32)
    starts, sizes = np.empty(count, np.int32), np.empty(count, np.int32)
    brackets = int(ngrams.shortest <= 1)  # Alone, `<` and `>` are no n-grams. They would be the first and the last.
    filled = 0
    for word in range(count):
        starts[word], rows[filled] = filled, word
        filled += 1
        found = add_ngrams(text[bounds[word] : bounds[word + 1]], ngrams.shortest, ngrams.longest, hashes, 0)
        for ngram in range(brackets, found - brackets):
            rows[filled] = first_bucket + hashes[ngram] % ngrams.buckets
            filled += 1
        sizes[word] = filled - starts[word]
    return Bags(rows[:filled], starts, sizes)

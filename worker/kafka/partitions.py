"""Place keys as the Java client does, so that verdicts can be joined with other streams.

A parity test holds this to aiokafka's partitioner, which takes as long over a UUID as the GRU does over a tweet.
"""

from collections.abc import Sequence

import numpy as np

from postwarden.models.arrays import Bytes, Ints
from postwarden.models.jit import helper, kernel

_SEED, _MULTIPLIER, _32_BITS, _31_BITS = 0x9747B28C, 0x5BD1E995, 0xFFFFFFFF, 0x7FFFFFFF


def partitions_of(keys: Sequence[bytes], partitions: int) -> list[int]:
    lengths = np.fromiter(map(len, keys), np.int32, len(keys))
    places: list[int] = _place(np.frombuffer(b"".join(keys), np.uint8), lengths, partitions).tolist()
    return places


@kernel
def _place(keys: Bytes, lengths: Ints, partitions: int) -> Ints:
    places, start = np.empty_like(lengths), 0
    for key, length in enumerate(lengths):
        places[key] = (_murmur2(keys[start : start + length]) & _31_BITS) % partitions
        start += length
    return places


@helper
def _murmur2(key: Bytes) -> int:
    state = _SEED ^ len(key)
    for start in range(0, len(key), 4):
        block = 0
        for place in range(start, min(start + 4, len(key))):
            block |= np.int64(key[place]) << 8 * (place - start)  # type: ignore[assignment]
        if start + 4 <= len(key):
            block = _mixed(block)
            state = _mixed(state) ^ _mixed(block ^ block >> 24)
        else:
            state = _mixed(state ^ block)
    state = _mixed(state ^ state >> 13)
    return state ^ state >> 15


@helper
def _mixed(value: int) -> int:
    return value * _MULTIPLIER & _32_BITS

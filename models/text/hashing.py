"""FNV-1a over code points. Bundles depend on these exact values."""

import numpy as np

from postwarden.models.arrays import Bytes, Chars
from postwarden.models.jit import helper
from postwarden.models.text.alphabet import code_of

SEED = np.uint64(0xCBF29CE484222325)
_PRIME = np.uint64(0x100000001B3)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@helper
def extend(state: np.uint64, value: int | np.uint64) -> np.uint64:
    return (state ^ np.uint64(value)) * _PRIME


@helper
def hash_of(chars: Chars | Bytes) -> np.uint64:
    state = SEED
    for char in chars:
        state = extend(state, code_of(char))
    return state


@helper
def bucket_of(state: np.uint64, buckets: int) -> int:
    """Spread a hash over `range(buckets)` without a division."""
    mixed = (state ^ state >> np.uint64(29)) * _GOLDEN_RATIO
    return np.int64((mixed >> np.uint64(32)) * np.uint64(buckets) >> np.uint64(32))  # type: ignore[return-value]

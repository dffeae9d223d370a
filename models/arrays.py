"""Names for the array types that pass between kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Chars = NDArray[np.uint32]
Hashes = NDArray[np.uint64]
Tensors = dict[str, NDArray[Any]]

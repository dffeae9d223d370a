"""Names for the array types that pass between kernels, and ways to keep more than arrays among tensors."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Ints = NDArray[np.int32]
type Bytes = NDArray[np.uint8]
type Chars = NDArray[np.uint32]
type Flags = NDArray[np.bool_]
type Hashes = NDArray[np.uint64]
type Tensors = dict[str, NDArray[Any]]
type Later = Callable[[], Floats]  # Waits for what a GPU is still working out.


def awaited(values: Floats | Later) -> Floats:
    return values() if callable(values) else values


def within(group: str, tensors: Tensors) -> Tensors:
    """Those that `grouped` put in this group."""
    return {name.removeprefix(f"{group}/"): values for name, values in tensors.items() if name.startswith(f"{group}/")}


def grouped(group: str, tensors: Tensors) -> Tensors:
    return {f"{group}/{name}": values for name, values in tensors.items()}


def as_tensor(value: Any) -> Bytes:
    """Any JSON, as safetensors can hold it."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def from_tensor(tensor: Bytes) -> Any:
    return json.loads(tensor.tobytes())

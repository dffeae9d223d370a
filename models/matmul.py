"""A dense layer for kernels to call.

BLAS would do, but for two things. A recurrence makes very many small products, where BLAS spends most of its time
repacking the weights. And BLAS adds in an order that depends on the batch's shape, while a post's scores must not.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import config, njit, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic
from numpy.typing import NDArray

from postwarden.models.arrays import Floats
from postwarden.models.jit import allocator, helper, kernel

# A tile of the result stays in vector registers: 16 of AVX-512's 32, or 8 of AVX2's 16.
_FEATURES = config.CPU_FEATURES if config.CPU_FEATURES is not None else codegen.get_host_cpu_features()
TILE_ROWS, TILE_COLUMNS = 4, 64 if "+avx512f" in _FEATURES else 16
_CACHE_LINE = 64
WHOLE = 1 << 14


class Dense(NamedTuple):
    """Its columns are padded with zeros to whole tiles."""

    weights: NDArray[Any]
    bias: NDArray[Any]


class PairedDense(NamedTuple):
    """In 16-bit integers, which multiply twice as fast. It takes values from -1 to 1 times WHOLE, two to an int32."""

    layer: Dense
    worth: np.float32  # Of a unit of its outputs, which are int32.


def dense(weight: Floats, bias: Floats) -> Dense:
    """From a layer as torch stores it, with a row for each output."""
    padding = (0, -len(weight) % TILE_COLUMNS)
    weights = np.pad(weight.T, ((0, 0), padding)).astype(np.float32)
    return Dense(aligned(weights), aligned(np.pad(bias, padding).astype(np.float32)))


def paired_dense(weight: Floats, bias: Floats) -> PairedDense:
    room_for_sums = 0.9 * 2**31 / WHOLE / (np.abs(weight).sum(axis=1) + np.abs(bias) + 1).max()
    scale = min(room_for_sums, np.iinfo(np.int16).max / max(np.abs(weight).max(), 1))
    padding = (0, -len(weight) % TILE_COLUMNS)
    pairs = np.rint(np.pad(weight, (padding, (0, weight.shape[1] % 2))) * scale).astype(np.int16).view(np.int32)
    whole_bias = np.rint(np.pad(bias, padding) * scale * WHOLE).astype(np.int32)
    return PairedDense(Dense(aligned(pairs.T), aligned(whole_bias)), np.float32(1 / (scale * WHOLE)))


def aligned[Number: np.generic](values: NDArray[Number]) -> NDArray[Number]:
    """A copy."""
    copy = aligned_empty(values.shape, values.dtype)
    copy[...] = values
    return copy


@allocator
def aligned_empty[Number: np.generic](
    shape: tuple[int, ...], dtype: np.dtype[Number] | type[Number]
) -> NDArray[Number]:
    """A load that straddles two cache lines costs double."""
    size = 1
    for length in shape:  # numba has no math.prod.
        size *= length
    room = np.empty(size + _CACHE_LINE, dtype)
    skip = -np.int64(room.ctypes.data) % _CACHE_LINE // room.itemsize
    return room[skip : skip + size].reshape(shape)


@kernel
def apply(layer: Dense, inputs: Floats) -> Floats:
    outputs = np.empty((len(inputs), len(layer.bias)), np.float32)
    apply_into(layer, inputs, outputs)
    return outputs


@helper
def apply_into(layer: Dense, inputs: NDArray[Any], outputs: NDArray[Any]) -> None:
    last = len(inputs) - 1
    for row in range(0, len(inputs), TILE_ROWS):
        # A tile that hangs over the end does the last row again.
        rows = (row, min(row + 1, last), min(row + 2, last), min(row + 3, last))
        for column in range(0, len(layer.bias), TILE_COLUMNS):
            _tile(outputs, inputs, layer.weights, layer.bias, rows, column)


@njit(fastmath=True, _nrt=False)  # type: ignore[untyped-decorator]
def dot(first: Floats, second: Floats) -> np.float32:
    """The order of this sum depends on the vectors' length alone, so it may be reordered."""
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@intrinsic  # type: ignore[untyped-decorator]
def _tile(_: Any, outputs: Any, inputs: Any, weights: Any, bias: Any, rows: Any, column: Any) -> Any:
    """`outputs[rows, span] = bias[span] + inputs[rows] @ weights[:, span]`, for the tile's span of columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:4], arguments, strict=False)
        ]
        vector = ir.VectorType(context.get_value_type(weights.dtype), TILE_COLUMNS)
        multiply_add = _add_float_products if weights.dtype == types.float32 else _add_pair_products
        row_numbers, first = cgutils.unpack_tuple(builder, arguments[4]), arguments[5]
        lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), TILE_COLUMNS), None)

        def address(argument: int, *index: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, signature.args[argument], arrays[argument], index)

        def span(argument: int, *index: Any) -> Any:
            return builder.bitcast(address(argument, *index, first), vector.as_pointer())

        sums = [cgutils.alloca_once_value(builder, builder.load(span(3), align=4)) for _ in row_numbers]
        with cgutils.for_range(builder, builder.extract_value(arrays[2].shape, 0)) as loop:
            weight = builder.load(span(2, loop.index), align=4)
            for row, total in zip(row_numbers, sums, strict=True):
                value = builder.insert_element(
                    vector(None), builder.load(address(1, row, loop.index)), ir.IntType(32)(0)
                )
                spread = builder.shuffle_vector(value, value, lane_zero)
                builder.store(multiply_add(builder, spread, weight, builder.load(total)), total)
        for row, total in zip(row_numbers, sums, strict=True):
            builder.store(builder.load(total), span(0, row), align=4)

    if outputs.layout == weights.layout == bias.layout == "C" and outputs.dtype == inputs.dtype == weights.dtype:
        return types.void(outputs, inputs, weights, bias, rows, column), generate
    return None


def _add_float_products(builder: Any, first: Any, second: Any, total: Any) -> Any:
    kind = ir.FunctionType(total.type, [total.type] * 3)
    multiply_add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{TILE_COLUMNS}f32")
    return builder.call(multiply_add, [first, second, total])


def _add_pair_products(builder: Any, first: Any, second: Any, total: Any) -> Any:
    """Spelt out for any processor. LLVM knows it for x86's `vpmaddwd`, or `vpdpwssd` where there is one."""
    halves, wholes = (ir.VectorType(ir.IntType(bits), 2 * TILE_COLUMNS) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(pairs, halves), wholes) for pairs in (first, second)))
    even, odd = (total.type(list(range(side, 2 * TILE_COLUMNS, 2))) for side in range(2))
    return builder.add(total, builder.add(*(builder.shuffle_vector(products, products, each) for each in (even, odd))))

"""Bags of row numbers, and the sums of the table rows that they name."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from postwarden.models.arrays import Floats, Ints
from postwarden.models.jit import kernel

_ROWS_AHEAD = 24


class Bags(NamedTuple):
    """Bag `i` holds `rows[starts[i] : starts[i] + sizes[i]]`. None is empty."""

    rows: Ints
    starts: Ints
    sizes: Ints


@kernel
def sum_bags(table: NDArray[np.int8] | Floats, scales: Floats, bags: Bags) -> Floats:
    """Sum each bag's rows over the root of their count, and scale each column."""
    width = table.shape[1]
    sums = np.zeros((len(bags.starts), width), np.float32)
    for bag, start in enumerate(bags.starts):
        total = sums[bag]
        for place in range(start, start + bags.sizes[bag]):
            prefetch(table, bags.rows[min(place + _ROWS_AHEAD, len(bags.rows) - 1)], 0)
            values = table[bags.rows[place]]
            for column in range(width):
                total[column] += np.float32(values[column])
        shrink = np.float32(1 / np.sqrt(bags.sizes[bag]))
        for column in range(width):
            total[column] *= shrink * scales[column]
    return sums


@kernel
def pack_bags(bags: Bags, chosen: Ints) -> Bags:
    """The chosen bags, laid end to end as torch wants them."""
    sizes = np.empty(len(chosen), np.int32)
    for index, bag in enumerate(chosen):
        sizes[index] = bags.sizes[bag]
    starts, rows = np.empty(len(chosen), np.int32), np.empty(sum(sizes), np.int32)
    count = 0
    for index, bag in enumerate(chosen):
        starts[index] = count
        for offset in range(sizes[index]):
            rows[count] = bags.rows[bags.starts[bag] + offset]
            count += 1
    return Bags(rows, starts, sizes)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, table: Any, row: Any, column: Any) -> Any:
    """Start loading a cache line. The tables are far larger than the cache, and their rows are wanted in no order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(table)(context, builder, arguments[0])
        index = [context.cast(builder, arguments[at], signature.args[at], types.intp) for at in (1, 2)]
        address = builder.bitcast(cgutils.get_item_pointer(context, builder, table, array, index), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        to_read_into_every_cache = map(cgutils.int32_t, (0, 3, 1))
        load = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(load, [address, *to_read_into_every_cache])

    return types.void(table, row, column), generate

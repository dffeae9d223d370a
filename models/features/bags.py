"""Bags of row numbers, and the sums of the table rows that they name."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints
from models.jit import kernel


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
        for row in bags.rows[start : start + bags.sizes[bag]]:
            values = table[row]
            for column in range(width):
                total[column] += np.float32(values[column])
        shrink = np.float32(1 / np.sqrt(bags.sizes[bag]))
        for column in range(width):
            total[column] *= shrink * scales[column]
    return sums


@kernel
def pack_bags(bags: Bags, chosen: Ints) -> Bags:
    """The chosen bags, laid end to end as torch wants them."""
    sizes = bags.sizes[chosen]
    starts, rows = np.empty(len(chosen), np.int32), np.empty(sizes.sum(), np.int32)
    count = 0
    for index, bag in enumerate(chosen):
        starts[index] = count
        for offset in range(sizes[index]):
            rows[count] = bags.rows[bags.starts[bag] + offset]
            count += 1
    return Bags(rows, starts, sizes)

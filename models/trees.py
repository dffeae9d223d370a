"""Run a model in LightGBM's text format. A parity test holds this to LightGBM.

Importing LightGBM would add a second to every start, and its `predict` takes several times as long.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Floats, Ints
from postwarden.models.jit import helper, kernel

_CATEGORICAL_OR_ZERO_AS_MISSING = 0b101  # Bits of `decision_type`.
_ROWS_A_BLOCK = 192


class Forest(NamedTuple):
    """A row for each tree and a column for each split, which comes before the splits below it."""

    outputs: int  # Tree `i` adds to output `i % outputs`.
    columns: Ints  # Of the inputs: those that any split reads.
    splits: Ints  # How many each tree has.
    features: Ints  # Among `columns`.
    thresholds: Floats
    children: Ints  # Left, then right: 1 more than its column, or 0 for a leaf.
    leaves: Floats  # The children's values, or 0 for a split.


def parse_forest(text: str) -> Forest:
    header, *trees = (
        dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
        for block in text.split("end of trees")[0].split("\nTree=")
    )
    outputs = int(header["num_tree_per_iteration"])
    splits = np.array([max(int(tree["num_leaves"]) - 1, 1) for tree in trees], np.int32)
    shape = (len(trees), splits.max())
    features, thresholds = np.zeros(shape, np.int32), np.zeros(shape)
    children, values = np.full((*shape, 2), ~0, np.int32), np.zeros((len(trees), shape[1] + 1), np.float32)
    for index, tree in enumerate(trees):  # A lone leaf is left as both children of one split.
        if any(int(kind) & _CATEGORICAL_OR_ZERO_AS_MISSING for kind in tree["decision_type"].split()):
            raise ValueError("only plain numerical splits are supported")
        count = int(tree["num_leaves"]) - 1
        features[index, :count], thresholds[index, :count] = tree["split_feature"].split(), tree["threshold"].split()
        children[index, :count].T[:] = tree["left_child"].split(), tree["right_child"].split()
        values[index, : count + 1] = tree["leaf_value"].split()
    if "\naverage_output" in text:  # A random forest.
        values *= outputs / len(trees)
    leaves = values[np.arange(len(trees))[:, None, None], (~children).clip(min=0)] * (children < 0)
    columns, places = np.unique(features, return_inverse=True)
    children = (children + 1).clip(min=0)
    return Forest(outputs, columns, splits, places.astype(np.int32), _rounded_down(thresholds), children, leaves)


def _rounded_down(thresholds: NDArray[np.float64]) -> Floats:
    """An input of 32 bits is over the result just when it is over the threshold."""
    most = np.finfo(np.float32).max
    nearest = thresholds.clip(-most, most).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, -most), nearest)


@kernel
def raw_scores(forest: Forest, inputs: Floats) -> Floats:
    """`inputs` has a row for each example, and no NaN.

    Every split is worked out for every row, from the leaves up. That has no branches, so it runs on whole vectors.
    """
    scores, most = np.empty((len(inputs), forest.outputs), np.float32), min(len(inputs), _ROWS_A_BLOCK)
    block, sums = np.empty((len(forest.columns), most), np.float32), np.empty((forest.outputs, most), np.float32)
    reached = np.zeros((forest.features.shape[1] + 1, most), np.float32)
    for first in range(0, len(inputs), _ROWS_A_BLOCK):
        rows, sums[:] = min(most, len(inputs) - first), 0
        for row, example in enumerate(inputs[first : first + rows]):
            for feature, column in enumerate(forest.columns):
                block[feature, row] = example[np.uint32(column)]
        for tree, splits in enumerate(forest.splits):
            for split in range(splits - 1, -1, -1):
                _choose(forest, tree, split, block[forest.features[tree, split], :rows], reached)
            total, value = sums[tree % forest.outputs], reached[1]
            for row in range(rows):
                total[row] += value[row]
        for row in range(rows):
            for output in range(forest.outputs):
                scores[first + row, output] = sums[output, row]
    return scores


@helper
def _choose(forest: Forest, tree: int, split: int, values: Floats, reached: Floats) -> None:
    """Row `split + 1` of `reached` gets the leaf that each example would reach from that split. Row 0 is zeros."""
    low, high = reached[forest.children[tree, split, 0]], reached[forest.children[tree, split, 1]]
    left_leaf, right_leaf = forest.leaves[tree, split, 0], forest.leaves[tree, split, 1]
    chosen, threshold = reached[split + 1], forest.thresholds[tree, split]
    for row in range(len(values)):
        if_over, if_not = high[row] + right_leaf, low[row] + left_leaf
        chosen[row] = if_over if values[row] > threshold else if_not

"""Run a model in LightGBM's text format. A parity test holds this to LightGBM.

Importing LightGBM would add a second to every start, and its `predict` takes several times as long.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints
from models.jit import kernel

_CATEGORICAL_OR_ZERO_AS_MISSING = 0b101  # Bits of `decision_type`.


class Forest(NamedTuple):
    """A row for each tree and a column for each node. Leaves follow the splits, and are their own children."""

    outputs: int  # Tree `i` adds to output `i % outputs`.
    depths: Ints
    features: Ints
    thresholds: NDArray[np.float64]
    children: Ints  # Left, then right.
    values: Floats


def parse_forest(text: str) -> Forest:
    header, *trees = (
        dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
        for block in text.split("end of trees")[0].split("\nTree=")
    )
    shape = (len(trees), max(2 * int(tree["num_leaves"]) - 1 for tree in trees))
    forest = Forest(
        outputs=int(header["num_tree_per_iteration"]),
        depths=np.zeros(len(trees), np.int32),
        features=np.zeros(shape, np.int32),
        thresholds=np.zeros(shape),
        children=np.tile(np.arange(shape[1], dtype=np.int32)[:, None], (len(trees), 1, 2)),
        values=np.zeros(shape, np.float32),
    )
    for index, tree in enumerate(trees):
        if any(int(kind) & _CATEGORICAL_OR_ZERO_AS_MISSING for kind in tree["decision_type"].split()):
            raise ValueError("only plain numerical splits are supported")
        splits = int(tree["num_leaves"]) - 1
        forest.features[index, :splits] = tree["split_feature"].split()
        forest.thresholds[index, :splits] = tree["threshold"].split()
        forest.values[index, splits : 2 * splits + 1] = tree["leaf_value"].split()
        depth_of = {0: 0}
        for node, pair in enumerate(zip(tree["left_child"].split(), tree["right_child"].split(), strict=True)):
            children = [child if child >= 0 else splits + ~child for child in map(int, pair)]
            forest.children[index, node] = children
            depth_of |= dict.fromkeys(children, depth_of[node] + 1)
        forest.depths[index] = max(depth_of.values())
    if "\naverage_output" in text:  # A random forest.
        forest.values[:] *= forest.outputs / len(trees)
    return forest


@kernel
def raw_scores(forest: Forest, inputs: Floats) -> Floats:
    """`inputs` has a row for each example, and no NaN."""
    scores = np.zeros((len(inputs), forest.outputs), np.float32)
    nodes = np.empty(64, np.uint32)
    # Many rows go down a tree together, so that the processor need not wait on any one of them.
    for first in range(0, len(inputs), len(nodes)):
        block, sums = inputs[first : first + len(nodes)], scores[first:]
        for tree, depth in enumerate(forest.depths):
            features, thresholds, children = forest.features[tree], forest.thresholds[tree], forest.children[tree]
            nodes[:] = 0
            for _ in range(depth):
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = children[node, np.uint32(block[row, np.uint32(features[node])] > thresholds[node])]
            values, output = forest.values[tree], tree % forest.outputs
            for row in range(len(block)):
                sums[row, output] += values[nodes[row]]
    return scores

"""A forest as arrays with one entry per node. A leaf has a negative feature."""

from dataclasses import dataclass

import numpy as np


@dataclass
class ForestScorer:
    roots: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    blanks_go_left: np.ndarray
    children: np.ndarray
    values: np.ndarray

    def score(self, x: np.ndarray) -> np.ndarray:
        cells, has_blanks = np.ascontiguousarray(x).ravel(), bool(np.isnan(x).any())
        total = np.zeros((len(x), *self.values.shape[1:]))
        for root in self.roots:
            total += self.values[self._leaves(root, cells, x.shape[1], has_blanks)]
        return total / len(self.roots)

    def _leaves(self, root: int, cells: np.ndarray, width: int, has_blanks: bool) -> np.ndarray:
        """Walks all rows down one tree together, a level at a time."""
        starts, children = np.arange(0, len(cells), width), self.children.ravel()
        nodes, leaves = np.full(len(starts), root), np.empty(len(starts), dtype=np.int64)
        while len(starts):
            features = self.features.take(nodes)
            if (arrived := features < 0).any():
                leaves[starts[arrived] // width] = nodes[arrived]
                walking = np.flatnonzero(~arrived)
                starts, nodes, features = starts.take(walking), nodes.take(walking), features.take(walking)
            values = cells.take(starts + features)
            go_right = values > self.thresholds.take(nodes)
            if has_blanks:
                go_right |= np.isnan(values) & ~self.blanks_go_left.take(nodes)
            nodes = children.take(2 * nodes + go_right)
        return leaves

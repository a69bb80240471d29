"""Constraints as linear inequalities in the groups' means, and what their multipliers make each decision cost."""

from dataclasses import dataclass

import numpy as np

from ..fairness.constraint import Constraint
from ..fairness.estimates import cell_means
from ..fairness.limits import MaxDifference, MinRatio
from ..fairness.metrics import Comparison
from ..problem import Problem


@dataclass(frozen=True)
class Block:
    """One comparison's inequalities: `matrix @ means <= bound`."""

    comparison: Comparison
    cells: np.ndarray
    counts: np.ndarray
    matrix: np.ndarray
    bound: float
    base: int
    """The group that need not be pushed, as pushing all the others back does the same."""


class Inequalities:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.train = problem, problem.train
        self.row_weights = problem.loss.label_weights(self.train)
        self.total_weight = self.train.weighted(np.ones(len(self.train))).sum()
        # A regression's losses are taken relative to a constant's, so that multipliers have one scale on any target.
        self.unit = 1.0 if problem.target.classes else problem.constant_loss
        self.blocks = [self._block(c, comparison) for c in problem.constraints for comparison in c.comparisons]
        self.bounds = np.concatenate([np.full(len(block.matrix), block.bound) for block in self.blocks])

    def _block(self, constraint: Constraint, comparison: Comparison) -> Block:
        groups, target_bound = constraint.constrained, constraint.target_bound
        cells = np.minimum(constraint.cells(self.train, comparison), groups)
        counts = np.bincount(cells, self.train.weights, groups)[:groups]
        own, overall = np.eye(groups), np.tile(counts / counts.sum(), (groups, 1))
        # As in fairlearn, each group is held near the overall mean: half the slack each keeps any two within the bound.
        base, share = int(counts.argmax()), 0.5
        if target_bound.reference is not None:
            overall, base, share = own[[target_bound.reference] * groups], target_bound.reference, 1
        if isinstance(target_bound, MaxDifference):
            return Block(
                comparison, cells, counts, np.vstack([own - overall, overall - own]), target_bound.bound * share, base
            )
        if isinstance(target_bound, MinRatio):
            ratio = np.power(target_bound.bound, share)
            return Block(
                comparison, cells, counts, np.vstack([ratio * own - overall, ratio * overall - own]), 0.0, base
            )
        return Block(comparison, cells, counts, own / self.unit, target_bound.bound / self.unit, base)

    def objective(self, decisions: np.ndarray) -> float:
        return self.train.mean(self.row_weights * self.problem.loss.errors(self.train.y, decisions)) / self.unit

    def left_sides(self, decisions: np.ndarray) -> np.ndarray:
        train, blocks = self.train, self.blocks
        means = (
            cell_means(b.comparison.values(train, decisions), b.cells, len(b.counts), train.weights) for b in blocks
        )
        return np.concatenate([block.matrix @ own for block, own in zip(blocks, means, strict=True)])

    def class_costs(self, multipliers: np.ndarray) -> np.ndarray:
        """What deciding each class for each row adds to the Lagrangian, times the row count."""
        group_costs, columns = self._row_costs(multipliers), []
        for code in range(self.problem.target.classes):
            decisions = np.full(len(self.train), code)
            penalty = sum(
                group_cost * block.comparison.values(self.train, decisions) for block, group_cost in group_costs
            )
            columns.append(self.train.weighted(self.row_weights * (self.train.y != code) + penalty))
        return np.column_stack(columns)

    def regression_weights(self, multipliers: np.ndarray) -> np.ndarray:
        return self.train.weighted(
            1 + self.unit * np.sum([group_cost for _, group_cost in self._row_costs(multipliers)], axis=0)
        )

    def _row_costs(self, multipliers: np.ndarray) -> list[tuple[Block, np.ndarray]]:
        """For each block, the cost of one unit of each row's value."""
        shares = np.split(multipliers, np.cumsum([len(block.matrix) for block in self.blocks])[:-1])
        return [
            (block, np.append(share @ block.matrix * self.total_weight / block.counts, 0)[block.cells])
            for block, share in zip(self.blocks, shares, strict=True)
        ]

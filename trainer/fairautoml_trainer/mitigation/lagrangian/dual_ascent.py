"""A multiplier for each pair of groups in each comparison, raised while the pair is too far apart and lowered after.

A *group cost* is what the multipliers charge for one unit of a row's value in that group, where an error costs 1.
"""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from ...fairness.constraint import Constraint, Means
from ...fairness.limits import Limit, MaxLoss
from ...samples import Sample

Multipliers = list[np.ndarray]
GroupCosts = list[np.ndarray]

# Beyond this, errors hardly count any more, and a group that the features cannot tell apart would ruin the model.
_HIGHEST_COST = 20.0
_STEP = 1.5
"""How far one unit of overshoot moves a group cost."""
_DAMPING = 0.35
"""A further push for the present overshoot, which is not remembered. A learner that lags would swing without it."""
# Ascending to the target bound itself would leave half the steps outside it, and with many groups nearly all. So a
# miss tightens the bound by a share of its slack, and a hit loosens it by more.
_TIGHTENING, _MISSES_PER_HIT, _LEAST_OF_SLACK = 0.1, 4, 0.5
_LEAST_RESPONSE = 0.03


class _Pairs:
    """One comparison. Entry [g, h] stands for `own * mean[g] - other * mean[h] <= bound`."""

    def __init__(self, limit: Limit, slacks: list[np.ndarray], cells: np.ndarray, weights: np.ndarray | None) -> None:
        """`slacks` are those of each cut-off, or the same for all."""
        self._limit, self._by_cut_off, self._slacks, groups = limit, slacks, slacks[0], len(slacks[0])
        self._shares = (totals := np.bincount(cells, weights, groups))[:groups] / totals.sum()
        self._step_sizes, self._last_pulls = np.ones(groups), np.zeros(groups)
        self._tighten_to(1)
        self.multipliers = np.zeros_like(self._slacks)

    def at_the_worst_cut_off(self, means: list[np.ndarray]) -> np.ndarray:
        """A multiplier moves a group's scores at every cut-off alike, so it answers to the one that needs it most."""
        pairs = zip(means, cycle(self._by_cut_off))
        worst, self._slacks = max(pairs, key=lambda pair: (self._limit.by_pair(pair[0]) - pair[1]).max())
        self._tighten_to(self._share_of_slack)
        return worst

    def overshoot(self, means: np.ndarray) -> np.ndarray:
        bound = self._bound
        if isinstance(self._limit, MaxLoss):
            # Weighting every group up changes nothing, so only those above the weighted mean can gain.
            weights = self._shares + self.multipliers[:, 0]
            bound = np.maximum(bound, weights @ means / weights.sum())
        by_pair = (self._own * means[:, None] - self._other * means - bound) * self._limit.pairs(len(means))
        return by_pair[:, : self._slacks.shape[1]]

    def group_costs(self, multipliers: np.ndarray) -> np.ndarray:
        return ((self._own * multipliers).sum(axis=1) - self._other * multipliers.sum(axis=0)) / self._shares

    def update(self, means: np.ndarray, rate: float) -> np.ndarray:
        """Moves the multipliers, and returns the group costs for the next step."""
        is_hit = (self._limit.by_pair(means) <= self._slacks).all()
        self._tighten_to(self._share_of_slack + _TIGHTENING * rate * (_MISSES_PER_HIT if is_hit else -1))
        overshoot = self.overshoot(means)
        # Pairs that share a group share its step, and a small group takes a small multiplier to move.
        active = (self.multipliers > 0) | (overshoot > 0)
        crowding = np.maximum(active.sum(axis=1) + self._other * active.sum(axis=0), 1) / self._shares
        self._adapt_step_sizes(self.group_costs(overshoot * active) / crowding, rate)
        step = _STEP * overshoot / self._response(means) / self._of_both(crowding / self._step_sizes)
        highest = _HIGHEST_COST / self._of_both(crowding)
        self.multipliers = np.clip(self.multipliers + step, 0, highest)
        return self.group_costs(np.clip(self.multipliers + _DAMPING * (1 - rate) / rate * step, 0, highest))

    def _tighten_to(self, share_of_slack: float) -> None:
        self._share_of_slack = min(max(share_of_slack, _LEAST_OF_SLACK), 1)
        self._own, self._other, self._bound = self._limit.inequality(self._share_of_slack * self._slacks)

    def _adapt_step_sizes(self, pulls: np.ndarray, rate: float) -> None:
        """A group that the features give away can flip whole at one cost, and must then be moved gently."""
        agreement, swing = pulls * self._last_pulls, np.abs(pulls - self._last_pulls) / self._limit.slack
        factors = np.where(agreement > 0, 1 + rate / 2, np.where((agreement < 0) & (swing > 1 - rate), 1 / 2, 1))
        self._step_sizes, self._last_pulls = np.clip(self._step_sizes * factors, _LEAST_RESPONSE, 1 + 2 * rate), pulls

    def _of_both(self, by_group: np.ndarray) -> np.ndarray:
        return (by_group[:, None] + self._other * by_group)[:, : self._slacks.shape[1]]

    def _response(self, means: np.ndarray) -> float:
        """Roughly how far a group cost moves a mean: a rate near 0 or 1 has few rows near the cut-off."""
        if isinstance(self._limit, MaxLoss):
            return self._limit.bound / 2
        rate = float(self._shares @ means / self._shares.sum())
        return max(4 * rate * (1 - rate), _LEAST_RESPONSE)


class DualAscent:
    def __init__(self, constraints: list[Constraint], held_out: Sample, rate: float, start: Multipliers | None) -> None:
        """`rate` is the share of the way by which one step of the learner follows the multipliers."""
        self._rate, self._constraints = rate, constraints
        slacks = self._by_comparison([constraint.target_slacks for constraint in constraints])
        self._comparisons = [
            _Pairs(constraint.limit, next(slacks), constraint.cells(held_out, comparison), held_out.weights)
            for constraint in constraints
            for comparison in constraint.comparisons
        ]
        for pairs, multipliers in zip(self._comparisons, start or self.multipliers, strict=True):
            pairs.multipliers = multipliers
        self.group_costs: GroupCosts = [pairs.group_costs(pairs.multipliers) for pairs in self._comparisons]

    @property
    def multipliers(self) -> Multipliers:
        return [pairs.multipliers for pairs in self._comparisons]

    def update(self, means: Means) -> None:
        self.group_costs = [pairs.update(own, self._rate) for pairs, own in self._with(means)]

    def penalty(self, means: Means) -> float:
        """To first order, what meeting the target bounds exactly would add to the loss."""
        return sum(float((pairs.multipliers * pairs.overshoot(own)).sum()) for pairs, own in self._with(means))

    def _with(self, means: Means) -> list[tuple[_Pairs, np.ndarray]]:
        each = zip(self._comparisons, self._by_comparison(means), strict=True)
        return [(pairs, pairs.at_the_worst_cut_off(own)) for pairs, own in each]

    def _by_comparison(self, figures: Means) -> Iterator[list[np.ndarray]]:
        for constraint, own in zip(self._constraints, figures, strict=True):
            yield from (own[place :: len(constraint.comparisons)] for place in range(len(constraint.comparisons)))

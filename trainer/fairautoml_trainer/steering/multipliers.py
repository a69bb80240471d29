"""A multiplier for each pair of groups in each comparison, raised while the pair is too far apart and lowered after.

A group's *price* is what the multipliers make one unit of a row's value cost, where an error costs 1.
"""

from collections.abc import Sequence

import numpy as np

from ..fairness.constraint import Constraint, Means
from ..fairness.limits import Limit, MaxLoss
from ..samples import Sample

Multipliers = list[np.ndarray]
Prices = list[np.ndarray]

# Beyond this, errors hardly count any more, and a group that the features cannot tell apart would ruin the model.
_HIGHEST_PRICE = 20.0
# Steering a little inside the aim leaves most steps within it, rather than half.
_SHARE_OF_AIM = 0.97


class _Pairs:
    """One comparison. Entry [g, h] stands for `own * mean[g] - other * mean[h] <= bound`."""

    def __init__(self, limit: Limit, rooms: np.ndarray, cells: np.ndarray) -> None:
        counts = np.bincount(cells, minlength=len(rooms))[: len(rooms)]
        self.limit, self.shares = limit, counts / len(cells)
        self.own, self.other, self.bound = limit.inequality(_SHARE_OF_AIM * rooms)
        self.shape = rooms.shape

    def overshoot(self, means: np.ndarray) -> np.ndarray:
        return (self.own * means[:, None] - self.other * means - self.bound)[:, : self.shape[1]]

    def moved(self, multipliers: np.ndarray, means: np.ndarray, gain: np.ndarray | float) -> np.ndarray:
        overshoot = self.overshoot(means)
        # Pairs that share a group share its step, and a small group takes a small multiplier to move.
        active = (multipliers > 0) | (overshoot > 0)
        crowding = np.maximum(active.sum(axis=1) + self.other * active.sum(axis=0), 1) / self.shares
        unit = 1 / (crowding[:, None] + self.other * crowding)[:, : self.shape[1]]
        return np.clip(multipliers + gain * unit * overshoot / self._response(means), 0, _HIGHEST_PRICE * unit)

    def prices(self, multipliers: np.ndarray) -> np.ndarray:
        return ((self.own * multipliers).sum(axis=1) - self.other * multipliers.sum(axis=0)) / self.shares

    def _response(self, means: np.ndarray) -> float:
        """Roughly how far a price moves a mean: a rate near 0 or 1 has few rows near the cut-off."""
        if isinstance(self.limit, MaxLoss):
            return self.limit.bound / 2
        rate = float(np.average(means, weights=self.shares))
        return max(4 * rate * (1 - rate), 0.03)


class Steering:
    def __init__(self, constraints: list[Constraint], held_out: Sample, start: Multipliers | None) -> None:
        self._comparisons = [
            _Pairs(c.limit, rooms, c.cells(held_out, comparison))
            for c in constraints
            for comparison, rooms in zip(c.comparisons, c.rooms_aimed_at, strict=True)
        ]
        self.multipliers = start or [np.zeros(pairs.shape) for pairs in self._comparisons]

    def moved(self, means: Means, gains: list[np.ndarray] | float) -> Multipliers:
        each: Sequence[np.ndarray | float] = gains if isinstance(gains, list) else [gains] * len(self._comparisons)
        steps = zip(self._comparisons, self.multipliers, _flat(means), each, strict=True)
        return [pairs.moved(multipliers, own, gain) for pairs, multipliers, own, gain in steps]

    def prices(self, multipliers: Multipliers) -> Prices:
        return [pairs.prices(own) for pairs, own in zip(self._comparisons, multipliers, strict=True)]

    def overshoots(self, means: Means) -> list[np.ndarray]:
        return [pairs.overshoot(own) for pairs, own in zip(self._comparisons, _flat(means), strict=True)]

    def penalty(self, means: Means) -> float:
        """To first order, what meeting the aims exactly would add to the loss."""
        return sum(float((m * over).sum()) for m, over in zip(self.multipliers, self.overshoots(means), strict=True))


def _flat(means: Means) -> list[np.ndarray]:
    return [own for constraint in means for own in constraint]

"""The three kinds of limit. Each reduces the groups' means to one value, and bounds that value.

The bound on the unfair side is the worst of all pairs' bounds, which needs no correction: it covers whenever the
truly worst pair's does. The bound on the fair side claims that some pair is apart, so the pairs share its error.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from fairautoml_api.spec import ConstraintSpec
from fairautoml_api.status import Verdict

from .estimates import Estimates

TAIL = 0.025


@dataclass(frozen=True)
class Limit:
    bound: float
    reference: int | None = None
    """The group that each other is compared with. Without one, every pair is compared."""
    field: ClassVar[str]
    ideal: ClassVar[float] = 0.0
    """The value of a perfectly fair model."""

    def pairs(self, groups: int) -> np.ndarray:
        """Entry [g, h] tells whether those two are compared."""
        is_reference = np.arange(groups) == self.reference if self.reference is not None else np.ones(groups, bool)
        return is_reference[:, None] | is_reference

    def _apart(self, by_pair: np.ndarray) -> np.ndarray:
        return by_pair[self.pairs(len(by_pair)) & ~np.eye(len(by_pair), dtype=bool)]

    def _pair_count(self, estimates: Estimates) -> int:
        groups = len(estimates.means)
        return groups * (groups - 1) // 2 if self.reference is None else groups - 1

    def value(self, means: np.ndarray) -> float:
        raise NotImplementedError

    def interval(self, estimates: Estimates, comparisons: int, tail: float = TAIL) -> tuple[float, float]:
        """The value's fairest and unfairest bounds, where the job makes this many comparisons in all."""
        raise NotImplementedError

    def by_pair(self, means: np.ndarray) -> np.ndarray:
        """Entry [g, h] is how unfair it is that g's mean is above h's. The largest is the value's unfairness."""
        raise NotImplementedError

    def errors_by_pair(self, estimates: Estimates) -> np.ndarray:
        """The standard errors of `by_pair`."""
        return np.hypot.outer(estimates.standard_errors, estimates.standard_errors) * self.pairs(len(estimates.means))

    def inequality(self, slacks: np.ndarray) -> tuple[np.ndarray | float, float, np.ndarray | float]:
        """The a, b and c with which `by_pair <= rooms` reads `a * mean[g] - b * mean[h] <= c`."""
        raise NotImplementedError

    def unfairness(self, value: float) -> float:
        return abs(value - self.ideal)

    @property
    def slack(self) -> float:
        return self.unfairness(self.bound)

    def excess(self, value: float) -> float:
        """How far outside the limit a value is, as a share of the slack that the limit gives; at most 0 within it."""
        return round(self.unfairness(value) / self.slack - 1, 12)

    def with_slack(self, slack: float) -> "Limit":
        return replace(self, bound=abs(self.ideal - slack))

    def verdict(self, value: float, fairest: float, unfairest: float) -> Verdict:
        if self.excess(value) <= 0:
            return "Confirmed" if self.excess(unfairest) <= 0 else "Passed"
        return "Inconclusive" if self.excess(fairest) <= 0 else "Failed"


class MaxDifference(Limit):
    field = "maxDifference"

    def value(self, means: np.ndarray) -> float:
        return float(self.by_pair(means).max())

    def interval(self, estimates: Estimates, comparisons: int, tail: float = TAIL) -> tuple[float, float]:
        at_least = self._apart(_difference_floors(estimates, tail / (comparisons * self._pair_count(estimates))))
        return max(0.0, float(at_least.max())), float(-self._apart(_difference_floors(estimates, tail)).min())

    def by_pair(self, means: np.ndarray) -> np.ndarray:
        return np.subtract.outer(means, means) * self.pairs(len(means))

    def inequality(self, slacks: np.ndarray) -> tuple[float, float, np.ndarray]:
        return 1, 1, slacks


class MinRatio(Limit):
    field = "minRatio"
    ideal = 1.0

    def value(self, means: np.ndarray) -> float:
        lows, highs = (self._apart(each.outer(means, means)) for each in (np.minimum, np.maximum))
        return float(np.divide(lows, highs, out=np.ones_like(lows), where=highs != 0).min())

    def interval(self, estimates: Estimates, comparisons: int, tail: float = TAIL) -> tuple[float, float]:
        inverse = self._apart(_ratio_floors(estimates, tail / (comparisons * self._pair_count(estimates)))).max()
        return 1 / max(1.0, float(inverse)), float(self._apart(_ratio_floors(estimates, tail)).min())

    def by_pair(self, means: np.ndarray) -> np.ndarray:
        return np.subtract.outer(means, means) / np.maximum(means, 1e-12)[:, None] * self.pairs(len(means))

    def errors_by_pair(self, estimates: Estimates) -> np.ndarray:
        return super().errors_by_pair(estimates) / max(float(np.nanmax(estimates.means)), 1e-9)

    def inequality(self, slacks: np.ndarray) -> tuple[np.ndarray, float, float]:
        return 1 - slacks, 1, 0


class MaxLoss(Limit):
    field = "maxLoss"

    def value(self, means: np.ndarray) -> float:
        return float(means.max())

    def interval(self, estimates: Estimates, comparisons: int, tail: float = TAIL) -> tuple[float, float]:
        lower, _ = estimates.bounds(tail / (comparisons * len(estimates.means)))
        return float(lower.max()), float(estimates.bounds(tail)[1].max())

    def by_pair(self, means: np.ndarray) -> np.ndarray:
        """One column, as each group stands alone."""
        return means[:, None]

    def errors_by_pair(self, estimates: Estimates) -> np.ndarray:
        return estimates.standard_errors[:, None]

    def inequality(self, slacks: np.ndarray) -> tuple[float, float, np.ndarray]:
        return 1, 0, slacks


def limit_of(spec: ConstraintSpec, reference: int | None = None) -> Limit:
    given = ((MaxDifference, spec.max_difference), (MinRatio, spec.min_ratio), (MaxLoss, spec.max_loss))
    return next(kind(bound, reference) for kind, bound in given if bound is not None)


def ratio_bounds(two_groups: Estimates) -> tuple[float, float | None]:
    """The 95% interval of the first mean over the second. It has no upper end if the second may be 0."""
    lower, inverse_of_upper = map(float, _ratio_floors(two_groups, TAIL)[[0, 1], [1, 0]])
    return lower, 1 / inverse_of_upper if inverse_of_upper else None


def _difference_floors(estimates: Estimates, tail: float) -> np.ndarray:
    """The lower bound of a - b for every ordered pair of groups, by Newcombe's method."""
    means, (lower, upper) = estimates.means, estimates.bounds(tail)
    return np.subtract.outer(means, means) - np.hypot.outer(means - lower, upper - means)


def _ratio_floors(estimates: Estimates, tail: float) -> np.ndarray:
    """The lower bound of a / b for every ordered pair: the r at which Newcombe's lower bound of a - r * b is zero."""
    means, (lower, upper) = estimates.means, estimates.bounds(tail)
    products = np.outer(means, means)
    of_a, of_b = (lower * (2 * means - lower))[:, None], (upper * (2 * means - upper))[None, :]
    divisor = products + np.sqrt(np.maximum(products**2 - of_a * of_b, 0))
    return np.divide(of_a, divisor, out=np.zeros_like(divisor), where=divisor > 0)

"""The three kinds of limit. Each reduces the groups' means to one value, and bounds that value.

The bound on the unfair side is the worst of all pairs' bounds, which needs no correction: it covers whenever the
truly worst pair's does. The bound on the fair side claims that some pair is apart, so the pairs share its error.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fairautoml_api.spec import ConstraintSpec
from fairautoml_api.status import Verdict

from .estimates import Estimates

TAIL = 0.025


@dataclass(frozen=True)
class Limit:
    bound: float
    field: ClassVar[str]
    ideal: ClassVar[float] = 0.0
    """The value of a perfectly fair model."""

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
        return np.hypot.outer(estimates.standard_errors, estimates.standard_errors)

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
        return type(self)(abs(self.ideal - slack))

    def verdict(self, value: float, fairest: float, unfairest: float) -> Verdict:
        if self.excess(value) <= 0:
            return "Confirmed" if self.excess(unfairest) <= 0 else "Passed"
        return "Inconclusive" if self.excess(fairest) <= 0 else "Failed"


class MaxDifference(Limit):
    field = "maxDifference"

    def value(self, means: np.ndarray) -> float:
        return float(np.ptp(means))

    def interval(self, estimates: Estimates, comparisons: int, tail: float = TAIL) -> tuple[float, float]:
        at_least = _difference_floors(estimates, tail / (comparisons * _pair_count(estimates)))
        return max(0.0, float(at_least.max())), float(-_difference_floors(estimates, tail).min())

    def by_pair(self, means: np.ndarray) -> np.ndarray:
        return np.subtract.outer(means, means)

    def inequality(self, slacks: np.ndarray) -> tuple[float, float, np.ndarray]:
        return 1, 1, slacks


class MinRatio(Limit):
    field = "minRatio"
    ideal = 1.0

    def value(self, means: np.ndarray) -> float:
        return float(means.min() / means.max()) if means.max() > 0 else 1.0

    def interval(self, estimates: Estimates, comparisons: int, tail: float = TAIL) -> tuple[float, float]:
        inverse = _ratio_floors(estimates, tail / (comparisons * _pair_count(estimates))).max()
        return 1 / max(1.0, float(inverse)), float(_ratio_floors(estimates, tail).min())

    def by_pair(self, means: np.ndarray) -> np.ndarray:
        return np.subtract.outer(means, means) / np.maximum(means, 1e-12)[:, None]

    def errors_by_pair(self, estimates: Estimates) -> np.ndarray:
        return super().errors_by_pair(estimates) / max(float(estimates.means.max()), 1e-9)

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


def limit_of(spec: ConstraintSpec) -> Limit:
    given = ((MaxDifference, spec.max_difference), (MinRatio, spec.min_ratio), (MaxLoss, spec.max_loss))
    return next(kind(bound) for kind, bound in given if bound is not None)


def ratio_bounds(two_groups: Estimates) -> tuple[float, float | None]:
    """The 95% interval of the first mean over the second. It has no upper end if the second may be 0."""
    lower, inverse_of_upper = map(float, _ratio_floors(two_groups, TAIL))
    return lower, 1 / inverse_of_upper if inverse_of_upper else None


def _pair_count(estimates: Estimates) -> int:
    return len(estimates.means) * (len(estimates.means) - 1) // 2


def _difference_floors(estimates: Estimates, tail: float) -> np.ndarray:
    """The lower bound of a - b for every ordered pair of groups, by Newcombe's method."""
    means, (lower, upper) = estimates.means, estimates.bounds(tail)
    floors = np.subtract.outer(means, means) - np.hypot.outer(means - lower, upper - means)
    return floors[~np.eye(len(means), dtype=bool)]


def _ratio_floors(estimates: Estimates, tail: float) -> np.ndarray:
    """The lower bound of a / b for every ordered pair: the r at which Newcombe's lower bound of a - r * b is zero."""
    means, (lower, upper) = estimates.means, estimates.bounds(tail)
    products = np.outer(means, means)
    of_a, of_b = (lower * (2 * means - lower))[:, None], (upper * (2 * means - upper))[None, :]
    divisor = products + np.sqrt(np.maximum(products**2 - of_a * of_b, 0))
    floors = np.divide(of_a, divisor, out=np.zeros_like(divisor), where=divisor > 0)
    return floors[~np.eye(len(means), dtype=bool)]

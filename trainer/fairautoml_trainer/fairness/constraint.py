"""One constraint on one table, and the paper's `Fair` over all of them."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass

import numpy as np

from fairautoml_api.status import ConstraintResult

from ..decision import DecisionRule
from ..losses import Loss
from ..samples import Sample
from .estimates import Estimates, cell_means, estimate
from .limits import TAIL, Limit
from .metrics import Comparison

Means = list[list[np.ndarray]]
"""For each constraint, and for each cut-off's comparisons in turn, each group's mean."""


@dataclass(frozen=True)
class Margin:
    """For one comparison, how unfair each pair of groups may look on the held-out rows."""

    target: np.ndarray
    tolerated: np.ndarray
    """The limit, or more where the held-out rows cannot tell that from no gap."""
    errors: np.ndarray
    """The standard errors on those rows."""


@dataclass(frozen=True)
class Constraint:
    index: int
    name: str
    metric: str
    comparisons: list[Comparison]
    groups: list[str]
    """The constrained groups, then those that are only reported."""
    constrained: int
    limit: Limit
    target_bound: Limit
    """One figure for all groups, for mitigations that take no more: the limit, less any margin."""
    margins: list[Margin] | None = None
    """What the search holds its trials to, in the order of `means`. Without them, that is the limit."""

    @property
    def needs_outcomes(self) -> bool:
        return all(comparison.needs_outcomes for comparison in self.comparisons)

    @property
    def target_slacks(self) -> list[np.ndarray]:
        if self.margins:
            return [margin.target for margin in self.margins]
        return [np.full_like(self.limit.by_pair(np.ones(self.constrained)), self.limit.slack)] * len(self.comparisons)

    def cells(self, sample: Sample, comparison: Comparison) -> np.ndarray:
        """Each row's group, or one past the last group for a row that the comparison leaves out."""
        codes = sample.groups[self.index]
        if comparison.needs_outcomes and sample.has_outcome is not None:
            codes = np.where(sample.has_outcome, codes, len(self.groups))
        return codes if comparison.among is None else np.where(comparison.among(sample.y), codes, len(self.groups))

    def rows_by_group(self, sample: Sample) -> np.ndarray:
        """Behind each constrained group's thinnest rate."""
        count = self.constrained
        return np.min([np.bincount(self.cells(sample, c), minlength=count)[:count] for c in self.comparisons], axis=0)

    def means(self, sample: Sample, decisions: np.ndarray) -> list[np.ndarray]:
        """`decisions` may have a line for each of several cut-offs, here and in `estimates`."""
        return [
            cell_means(values, cells, self.constrained, sample.weights)
            for values, cells, _ in self._compared(sample, decisions)
        ]

    def assess(self, means: list[np.ndarray]) -> tuple[float, float, float]:
        """The value, and its excess over the target bound and over the limit."""
        limit = self.limit
        value = max(map(limit.value, means), key=limit.unfairness)
        if not self.margins:
            return value, limit.excess(value), limit.excess(value)
        pairs = [(limit.by_pair(own), margin) for own, margin in zip(means, self.margins, strict=True)]
        violation = max(float(((unfairness - margin.target) / margin.errors).max()) for unfairness, margin in pairs)
        over_limit = max(float((unfairness - margin.tolerated).max()) for unfairness, margin in pairs)
        return value, violation, over_limit / limit.slack

    def estimates(self, sample: Sample, decisions: np.ndarray) -> list[Estimates]:
        return [
            estimate(values, cells, self.constrained, sample, is_rate)
            for values, cells, is_rate in self._compared(sample, decisions)
        ]

    def _compared(self, sample: Sample, decisions: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        pairs = [(comparison, self.cells(sample, comparison)) for comparison in self.comparisons]
        return ((c.values(sample, own), cells, c.is_rate) for own in np.atleast_2d(decisions) for c, cells in pairs)

    def judge(self, estimates: list[Estimates], comparisons_in_job: int, tail: float = TAIL) -> ConstraintResult:
        each = [(self.limit.value(e.means), *self.limit.interval(e, comparisons_in_job, tail)) for e in estimates]
        value, fairest, unfairest = (max(column, key=self.limit.unfairness) for column in zip(*each, strict=True))
        lower, upper = sorted((fairest, unfairest))
        verdict = self.limit.verdict(value, fairest, unfairest)
        return ConstraintResult.model_validate(
            {"name": self.name, "value": value, "lower": lower, "upper": upper, "verdict": verdict}
            | {self.limit.field: self.limit.bound}
        )


@dataclass(frozen=True)
class Policy:
    """What a model's decisions are judged by."""

    loss: Loss
    constraints: list[Constraint]
    rule: DecisionRule | None = None


@dataclass(frozen=True)
class Assessment:
    values: tuple[float, ...]
    violation: float
    """The worst excess over a target bound, in standard errors where there is a margin: at most 0 if fair."""
    over_limit: float


@dataclass(frozen=True)
class Fair:
    constraints: list[Constraint]

    def __call__(self, sample: Sample, decisions: np.ndarray) -> Assessment:
        return self.assess(self.means(sample, decisions))

    def means(self, sample: Sample, decisions: np.ndarray) -> Means:
        return [constraint.means(sample, decisions) for constraint in self.constraints]

    def assess(self, means: Means) -> Assessment:
        each = [constraint.assess(own) for constraint, own in zip(self.constraints, means, strict=True)]
        return Assessment(
            values=tuple(value for value, _, _ in each),
            violation=max((violation for _, violation, _ in each), default=0),
            over_limit=max((over_limit for _, _, over_limit in each), default=0),
        )


def comparison_count(by_constraint: Iterable[Sized]) -> int:
    """From each constraint's estimates, or anything else that it has one of for each comparison and cut-off."""
    return sum(map(len, by_constraint))

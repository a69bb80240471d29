"""One constraint on one table, and the paper's `Fair` over all of them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fairautoml_api.status import ConstraintResult

from ..samples import Sample
from .estimates import Estimates, cell_means, estimate
from .limits import Limit
from .metrics import Comparison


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
    aim: Limit
    """What the search holds its trials to: the limit, less any margin."""

    def cells(self, sample: Sample, comparison: Comparison) -> np.ndarray:
        """Each row's group, or one past the last group for a row that the comparison leaves out."""
        codes = sample.groups[self.index]
        return codes if comparison.among is None else np.where(comparison.among(sample.y), codes, len(self.groups))

    def value(self, sample: Sample, decisions: np.ndarray) -> float:
        means = (
            cell_means(comparison.values(sample, decisions), self.cells(sample, comparison), self.constrained)
            for comparison in self.comparisons
        )
        return max(map(self.limit.value, means), key=self.limit.unfairness)

    def estimates(self, sample: Sample, decisions: np.ndarray) -> list[Estimates]:
        return [
            estimate(c.values(sample, decisions), self.cells(sample, c), self.constrained, sample.people, c.is_rate)
            for c in self.comparisons
        ]

    def judge(self, estimates: list[Estimates], comparisons_in_job: int) -> ConstraintResult:
        each = [(self.limit.value(e.means), *self.limit.interval(e, comparisons_in_job)) for e in estimates]
        value, fairest, unfairest = (max(column, key=self.limit.unfairness) for column in zip(*each, strict=True))
        lower, upper = sorted((fairest, unfairest))
        verdict = self.limit.verdict(value, fairest, unfairest)
        return ConstraintResult.model_validate(
            {"name": self.name, "value": value, "lower": lower, "upper": upper, "verdict": verdict}
            | {self.limit.field: self.limit.bound}
        )


@dataclass(frozen=True)
class Assessment:
    values: tuple[float, ...]
    over_aim: float
    """The worst constraint's excess over its aim: at most 0 for a fair model."""
    over_limit: float


class Fair(Protocol):
    def __call__(self, sample: Sample, decisions: np.ndarray) -> Assessment: ...


@dataclass(frozen=True)
class GroupFairness:
    constraints: list[Constraint]

    def __call__(self, sample: Sample, decisions: np.ndarray) -> Assessment:
        measured = [(constraint, constraint.value(sample, decisions)) for constraint in self.constraints]
        return Assessment(
            values=tuple(value for _, value in measured),
            over_aim=max(constraint.aim.excess(value) for constraint, value in measured),
            over_limit=max(constraint.limit.excess(value) for constraint, value in measured),
        )


def comparison_count(constraints: list[Constraint]) -> int:
    return sum(len(constraint.comparisons) for constraint in constraints)

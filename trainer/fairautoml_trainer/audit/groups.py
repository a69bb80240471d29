"""Each group's own figures, blank and unconstrained groups included."""

from collections.abc import Iterator

import numpy as np

from ..fairness.constraint import Constraint
from ..fairness.estimates import estimate
from ..fairness.limits import TAIL, MaxDifference
from ..samples import Sample
from ..wording import figure
from .evidence import GroupResult

MIN_REPORTED_ROWS = 10


def group_results(constraint: Constraint, sample: Sample, decisions: np.ndarray) -> Iterator[GroupResult]:
    for comparison in constraint.comparisons:
        cells, values = constraint.cells(sample, comparison), comparison.values(sample, decisions)
        for code, group in enumerate(constraint.groups):
            result = GroupResult(
                constraint=constraint.name,
                comparison=comparison.name,
                group=group,
                constrained=code < constraint.constrained,
                rows=int((cells == code).sum()),
            )
            if result.rows >= MIN_REPORTED_ROWS:
                alone = estimate(values, (cells != code).astype(np.int64), 1, sample.people, comparison.is_rate)
                result.value, result.lower, result.upper = (
                    float(each[0]) for each in (alone.means, *alone.bounds(TAIL))
                )
            yield result


def slack_limit_notes(constraint: Constraint, sample: Sample, decisions: np.ndarray) -> Iterator[str]:
    """A difference limit above every group's rate would pass even if one group's rate were zero."""
    if isinstance(constraint.limit, MaxDifference):
        for comparison, estimates in zip(constraint.comparisons, constraint.estimates(sample, decisions), strict=True):
            if 0 < (highest := estimates.means.max()) < constraint.limit.bound:
                yield (
                    f"The limit of {constraint.name} cannot bind on the {comparison.name}, which is at most"
                    f" {figure(highest)}; the ratio between groups is {estimates.means.min() / highest:.2f}, so"
                    " consider minRatio."
                )

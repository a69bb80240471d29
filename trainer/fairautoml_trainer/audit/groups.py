"""Each group's own figures, blank and unconstrained groups included."""

from collections.abc import Iterator

import numpy as np

from fairautoml_api.status import Coverage

from ..data.groups import BLANK
from ..fairness.constraint import Constraint
from ..fairness.disclosure import hides_any, reported
from ..fairness.estimates import Estimates, estimate
from ..fairness.limits import TAIL, MaxDifference, MaxLoss
from ..samples import Sample
from ..wording import figure, listing
from .evidence import Figure, GroupResult


def figure_of(one_group: Estimates | None) -> Figure | None:
    if one_group is None:
        return None
    (lower,), (upper,) = one_group.bounds(TAIL)
    return Figure(value=one_group.means[0], lower=lower, upper=upper)


def group_results(constraint: Constraint, sample: Sample, decisions: np.ndarray, classes: int) -> Iterator[GroupResult]:
    count = len(constraint.groups)
    is_blurred = hides_any(sample.groups[constraint.index], count, sample, classes)
    for comparison in constraint.comparisons:
        cells, values = constraint.cells(sample, comparison), comparison.values(sample, decisions)
        for code, own in enumerate(reported(values, cells, count, sample, comparison.is_rate, is_blurred)):
            yield GroupResult(
                constraint=constraint.name,
                comparison=comparison.name,
                group=constraint.groups[code],
                constrained=code < constraint.constrained,
                rows=int((cells == code).sum()),
                **dict(figure_of(own) or {}),
            )


def coverage(constraint: Constraint, sample: Sample) -> list[Coverage] | None:
    """The share of each constrained group that has an outcome, unless all have."""
    if len(sample.outcomes) == len(sample):
        return None
    shares = zip(constraint.groups, _with_outcomes(constraint, sample).means, strict=False)
    return [Coverage(group=group, share=round(share, 4)) for group, share in shares]


def uneven_outcomes(constraint: Constraint, sample: Sample) -> Iterator[str]:
    if (
        0 < len(sample.outcomes) < len(sample)
        and MaxDifference(1).interval(known := _with_outcomes(constraint, sample), 1)[0]
    ):
        least, most = (
            f"{known.means[at]:.0%} of {listing([constraint.groups[at]])}"
            for at in (known.means.argmin(), known.means.argmax())
        )
        yield f"The outcome is known for {least} and {most}; the loss, and any rate that needs it, speak only of those."


def _with_outcomes(constraint: Constraint, sample: Sample) -> Estimates:
    known = np.asarray(sample.has_outcome, np.float64)
    return estimate(known, sample.groups[constraint.index], constraint.constrained, sample, is_rate=True)


def caveats(constraint: Constraint, sample: Sample, decisions: np.ndarray) -> Iterator[str]:
    """Ways in which a constraint can be met and still say less than it seems to."""
    limit = constraint.limit
    if exempt := [group for group in constraint.groups[constraint.constrained :] if group != BLANK]:
        yield f"{constraint.name} does not cover {listing(exempt)}."
    for comparison, estimates in zip(constraint.comparisons, constraint.estimates(sample, decisions), strict=True):
        lowest, highest = estimates.means.min(), estimates.means.max()
        cannot_bind = f"The limit of {constraint.name} cannot bind on the {comparison.name}, which is"
        if highest == 0 and not isinstance(limit, MaxLoss):
            yield f"{cannot_bind} 0 in every group."
        elif isinstance(limit, MaxDifference) and highest < limit.bound:
            ratio = f"the ratio between groups is {lowest / highest:.2f}"
            yield f"{cannot_bind} at most {figure(highest)}; {ratio}, so consider minRatio."

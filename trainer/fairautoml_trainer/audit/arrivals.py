"""Judges a model on the rows that have arrived since an incumbent was trained."""

from dataclasses import replace

import numpy as np

from ..data.seen import Arrivals
from ..fairness.constraint import Constraint, Policy
from ..fairness.estimates import MIN_REPORTED_PEOPLE
from ..fairness.limits import MaxLoss
from ..samples import Sample
from .evidence import OnArrivals
from .judging import Observations, judge


def judge_arrivals(observed: Observations, policy: Policy, version: str, arrivals: Arrivals) -> OnArrivals | None:
    """Rows that are not sure to be new can only count against a model."""
    chosen = np.flatnonzero(arrivals.is_new[np.asarray(observed.sample.places)])
    sample = observed.sample.without_features().take(chosen)
    if not (constraints := [own for each in policy.constraints if (own := _without_thin_groups(each, sample))]):
        return None
    arrived = replace(observed, sample=sample, predictions=observed.predictions.take(chosen))
    results = judge(arrived, replace(policy, constraints=constraints)).constraints
    found = OnArrivals(since_version=version, rows=len(sample), constraints=results)
    return found if arrivals.is_certain or found.worst.verdict == "Failed" else None


def _without_thin_groups(constraint: Constraint, sample: Sample) -> Constraint | None:
    """A group that has stopped coming must not keep the others from being compared. This recodes the sample."""
    kept, reference = (
        np.flatnonzero(constraint.rows_by_group(sample) >= MIN_REPORTED_PEOPLE),
        constraint.limit.reference,
    )
    if len(kept) < (1 if isinstance(constraint.limit, MaxLoss) else 2) or reference not in (None, *kept):
        return None
    codes = np.full(len(constraint.groups) + 1, len(kept))
    codes[kept] = np.arange(len(kept))
    sample.groups[constraint.index] = codes[sample.groups[constraint.index]]
    limit = replace(constraint.limit, reference=None if reference is None else int(codes[reference]))
    return replace(constraint, groups=[constraint.groups[each] for each in kept], constrained=len(kept), limit=limit)

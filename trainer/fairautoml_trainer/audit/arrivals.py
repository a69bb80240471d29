"""Judges a model on the rows that have arrived since an incumbent was trained."""

from dataclasses import replace

import numpy as np

from ..fairness.constraint import Policy
from ..fairness.estimates import MIN_REPORTED_PEOPLE
from ..samples import Sample
from .evidence import OnArrivals
from .judging import Observations, judge


def are_too_few(sample: Sample, policy: Policy) -> bool:
    return min(each.rows_by_group(sample).min() for each in policy.constraints) < MIN_REPORTED_PEOPLE


def judge_arrivals(observed: Observations, policy: Policy, version: str, is_new: np.ndarray) -> OnArrivals | None:
    """`is_new` is for each row of the table."""
    chosen = np.flatnonzero(is_new[np.asarray(observed.sample.places)])
    if are_too_few(sample := observed.sample.without_features().take(chosen), policy):
        return None
    audit = judge(replace(observed, sample=sample, predictions=observed.predictions.take(chosen)), policy)
    return OnArrivals(since_version=version, rows=len(sample), constraints=audit.constraints)

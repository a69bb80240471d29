"""Finds where a table's population has shifted: from which rows on an incumbent is outside a limit, and its gap differs
from the one before by more than chance. This is binary segmentation, over the times and the incumbents' arrivals."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import special

from fairautoml_api.spec import JobSpec

from ..data.encoding import EncodedTable
from ..data.shifts import outside_the_audit
from ..fairness.constraint import Constraint
from ..fairness.estimates import MIN_REPORTED_PEOPLE, estimate
from ..samples import Sample
from ..serving.grammar import as_numbers
from .answers import predictions_of
from .incumbents import StoredModel

_FALSE_FINDS = 0.01
_CUTS = np.linspace(0.05, 0.95, 19)
_MOST_ROWS = 100_000
"""Of those that have arrived, and as many of the others."""


def rows_before_the_shift(stored: Sequence[StoredModel], table: EncodedTable, spec: JobSpec) -> np.ndarray | None:
    """For each row. What an incumbent took to be past stays so: it is fair on the present, and shows no shift."""
    data, dataset = spec.data, table.dataset
    if not stored or spec.fairness.population == "Whole" or data.audit_uri or data.validation_uri:
        return None
    known = [each.arrivals for each in stored if each.arrivals]
    nobody = np.zeros(len(table.everyone), bool)
    is_past = np.logical_or.reduce([nobody, *(each.is_past for each in known)])
    latest = [each.is_new for each in known if each.is_certain]
    rows, is_new = outside_the_audit(dataset.split, spec), np.logical_or.reduce([nobody, *latest])
    if data.time_column:
        times = as_numbers(dataset.rows.frame[data.time_column])
        latest += [times >= cut for cut in np.unique(np.quantile(times[~is_past], _CUTS, method="lower"))]
    if not any(own.any() and not own.all() for own in latest):
        return is_past if is_past.any() else None
    rows = np.concatenate([rows[(is_new[rows] == side) & ~is_past[rows]][:_MOST_ROWS] for side in (True, False)])
    sample, decisions = table.everyone.without_features().take(rows), []
    for model in filter(None, (each.model for each in stored)):
        with suppress(Exception):  # its report says that it did not take these rows
            decisions.append(
                predictions_of(model, dataset.rows.raw.iloc[rows], replace(table.policy, rule=None)).decisions
            )
    while True:
        sides = [(np.where(is_past[rows], 2, own[rows]), own) for own in latest]
        found = [
            (z, own)
            for side, own in sides
            for each in decisions
            for constraint in table.policy.constraints
            for z in _changes(constraint, sample, each, side)
        ]
        z, since = max(found, key=lambda pair: pair[0], default=(0, nobody))
        if not found or special.ndtr(-z) > _FALSE_FINDS / len(found):
            return is_past if is_past.any() else None
        is_past = is_past | ~since


def _changes(constraint: Constraint, sample: Sample, decisions: np.ndarray, side: np.ndarray) -> Iterator[float]:
    """For each pair of groups, by how many standard errors side 1 is less fair than side 0; or 0 if it is within the
    limit. Rows of side 2 are left out."""
    count, limit = constraint.constrained, constraint.limit
    for comparison in constraint.comparisons:
        cells, values = constraint.cells(sample, comparison), comparison.values(sample, decisions)
        with np.errstate(invalid="ignore", divide="ignore"):
            before, after = (
                estimate(values, np.where(side == own, cells, count), count, sample, comparison.is_rate)
                for own in (0, 1)
            )
            errors = np.hypot(limit.errors_by_pair(before), limit.errors_by_pair(after))
            z = (limit.by_pair(after.means) - limit.by_pair(before.means)) / errors
            is_enough = np.minimum(before.sizes, after.sizes) >= MIN_REPORTED_PEOPLE
            is_measured = (errors > 0) & np.outer(is_enough, is_enough if z.shape[1] > 1 else [True])
            yield from np.where(limit.by_pair(after.means) > limit.slack, z, 0)[is_measured].tolist()

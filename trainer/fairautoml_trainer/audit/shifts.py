"""Finds where a table's population has shifted: from which rows on an incumbent is outside a limit, and less fair than
before by more than chance. This is binary segmentation, over the times and the incumbents' arrivals."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fairautoml_api.errors import invalid_data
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


@dataclass(frozen=True)
class _Probe:
    """An incumbent's decisions on some rows."""

    sample: Sample
    decisions: np.ndarray
    counts_in_rates: np.ndarray
    counts_in_errors: np.ndarray
    """It errs less where it was fitted, so its past is known only from the rows that it was audited on."""


def rows_before_the_shift(stored: Sequence[StoredModel], table: EncodedTable, spec: JobSpec) -> np.ndarray | None:
    """For each row. What an incumbent took to be past stays so: it is fair on the present, and shows no shift."""
    data, frame = spec.data, table.dataset.rows.frame
    if not stored or spec.fairness.population == "Whole" or data.audit_uri or data.validation_uri:
        return None
    _refuse_to_forget(stored)
    known, nobody = [each.arrivals for each in stored if each.arrivals], np.zeros(len(frame), bool)
    is_past = np.logical_or.reduce([nobody, *(each.is_past for each in known)])
    candidates = [each.is_new for each in known if each.is_certain]
    is_new = np.logical_or.reduce([nobody, *candidates])
    if data.time_column and not is_past.all():
        times = as_numbers(frame[data.time_column])
        candidates += [times >= cut for cut in np.unique(np.quantile(times[~is_past], _CUTS, method="lower"))]
    candidates = [own for own in candidates if own.any() and not own.all()]
    probes = list(_probes(stored, table, spec, is_new, is_past)) if candidates else []
    while True:
        found = [
            (z, own)
            for own in candidates
            for probe in probes
            for constraint in table.policy.constraints
            for z in _changes(constraint, probe, own, is_past)
        ]
        z, since = max(found, key=lambda pair: pair[0], default=(0, nobody))
        if not found or special.ndtr(-z) > _FALSE_FINDS / len(found):
            return is_past if is_past.any() and not is_past.all() else None
        is_past = is_past | ~since


def _refuse_to_forget(stored: Sequence[StoredModel]) -> None:
    lost = next((each for each in stored if each.seen and len(each.seen.past) and not each.arrivals), None)
    if lost:
        raise invalid_data(
            f"Version {lost.report.version} is for the population since a shift, and without the columns that it had,"
            " the rows from before cannot be told. Keep those columns, in data.exclude; or take the old rows out of"
            " the table, and set fairness.population to Whole for one run."
        )


def _probes(
    stored: Sequence[StoredModel], table: EncodedTable, spec: JobSpec, is_new: np.ndarray, is_past: np.ndarray
) -> Iterator[_Probe]:
    split, policy = table.dataset.split, replace(table.policy, rule=None)
    is_open = np.isin(np.arange(len(is_new)), outside_the_audit(split, spec))
    needs_outcomes = any(each.needs_outcomes for own in policy.constraints for each in own.comparisons)
    rows = np.argsort(split.identities)
    rows = rows[(~is_past & (is_open | (needs_outcomes & ~is_new)))[rows]]
    rows = np.concatenate([rows[is_new[rows] == side][:_MOST_ROWS] for side in (True, False)])
    sample = table.everyone.without_features().take(rows)
    for each in stored:
        with suppress(Exception):  # its report says that it did not take these rows
            if each.model:
                decisions = predictions_of(each.model, table.dataset.rows.raw.iloc[rows], policy).decisions
                is_unfitted = ~each.arrivals.is_fitted[rows] if each.arrivals else is_open[rows]
                yield _Probe(sample, decisions, is_open[rows], is_unfitted)


def _changes(constraint: Constraint, probe: _Probe, is_after: np.ndarray, is_past: np.ndarray) -> Iterator[float]:
    """For each pair of groups, by how many standard errors it is less fair after; or 0 if it is within the limit."""
    count, limit, sample = constraint.constrained, constraint.limit, probe.sample
    is_after, is_past = is_after[np.asarray(sample.places)], is_past[np.asarray(sample.places)]
    for comparison in constraint.comparisons:
        counts = ~is_past & (probe.counts_in_errors if comparison.needs_outcomes else probe.counts_in_rates)
        cells, values = constraint.cells(sample, comparison), comparison.values(sample, probe.decisions)
        with np.errstate(invalid="ignore", divide="ignore"):
            sides = (np.where(counts & side, cells, count) for side in (~is_after, is_after))
            before, after = (estimate(values, own, count, sample, comparison.is_rate) for own in sides)
            if not (is_enough := np.minimum(before.sizes, after.sizes) >= MIN_REPORTED_PEOPLE).any():
                continue
            errors = np.hypot(limit.errors_by_pair(before), limit.errors_by_pair(after))
            z = (limit.by_pair(after.means) - limit.by_pair(before.means)) / errors
            is_measured = (errors > 0) & np.outer(is_enough, is_enough if z.shape[1] > 1 else [True])
            z = np.where(limit.by_pair(after.means) > limit.slack, z, 0)
        yield from z[is_measured].tolist()

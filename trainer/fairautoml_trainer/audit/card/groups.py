"""Every group's rates, under the model and under the unconstrained one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ...data.encoding import AuditSet
from ...data.groups import BLANK, MIN_AUDIT_ROWS, RARE
from ...data.partitions import Partition
from ...fairness.estimates import MIN_REPORTED_PEOPLE, Estimates, reported
from ...fairness.limits import TAIL, ratio_bounds
from ...losses import Loss
from ...samples import Sample, mean_and_error
from ..evidence import Figure
from ..groups import figure_of
from .schema import Breakdown, Group, GroupFigures


def breakdowns(audit_set: AuditSet, decisions: np.ndarray | None, plain: np.ndarray | None) -> Iterator[Breakdown]:
    loss, sample = audit_set.policy.loss, replace(audit_set.sample, x=audit_set.sample.x[:, :0])
    target = loss.target
    chosen = target.favorable, target.favorable if target.positive is None else target.positive
    # Among several classes with none singled out, each has its turn.
    labels = [(None, code) for code in range(target.classes)] if target.classes and chosen[1] is None else [chosen]
    for partition in audit_set.partitions:
        for codes in labels:
            favorable, positive = (None if code is None else str(target.labels[code]) for code in codes)
            groups = _Table(sample, partition, loss, *codes).groups(decisions, plain)
            yield Breakdown(
                attributes=partition.attributes, favorable_label=favorable, positive_label=positive, groups=groups
            )


@dataclass(frozen=True)
class _Table:
    """One partition of the audit rows, for one label. Each method gives a column: one entry for each group."""

    sample: Sample
    partition: Partition
    loss: Loss
    favorable: int | None
    positive: int | None

    @property
    def _selected(self) -> int | None:
        return self.positive if self.favorable is None else self.favorable

    @property
    def _known(self) -> np.ndarray:
        return np.ones(len(self.sample), bool) if self.sample.has_outcome is None else self.sample.has_outcome

    def groups(self, new: np.ndarray | None, old: np.ndarray | None) -> list[Group]:
        names, y = self.partition.names, self.sample.y
        columns: dict[str, Any] = {"name": names, "constrained": self.partition.constrained}
        columns["rows"] = np.bincount(self.partition.codes, minlength=len(names)).tolist()
        if not self._known.all():
            columns["coverage"] = map(figure_of, self._estimates(self._known))
        columns |= {
            name: self._figures(own) for name, own in (("model", new), ("unconstrained", old)) if own is not None
        }
        if new is not None and old is not None:
            errors = self.loss.errors(y, new) - self.loss.errors(y, old)
            changes = columns["error_change"] = self._signed_means(errors, self._known)
            up, down = "Lost", "Gained"
            if self._selected is not None:
                selections = 1.0 * (new == self._selected) - (old == self._selected)
                changes = columns["selection_change"] = self._signed_means(selections)
                up, down = ("Rose", "Fell") if self.favorable is None else ("Gained", "Lost")
            columns["effect"] = [
                c and (up if c.lower > 0 else down if (c.upper or 0) < 0 else "Unclear") for c in changes
            ]
        return [Group(**row) for row in _rows_of(columns)]

    def _figures(self, decisions: np.ndarray) -> list[GroupFigures]:
        errors = self._estimates(self.loss.errors(self.sample.y, decisions), self._known, self._selected is not None)
        if self._selected is None:
            means = zip(errors, self._signed_means(decisions), strict=True)
            return [GroupFigures(error=figure_of(error), mean_prediction=mean) for error, mean in means]
        said, is_so = decisions == self.positive, self.sample.y == self.positive
        columns = {
            "error": errors,
            "selection_rate": self._estimates(decisions == self._selected),
            "true_positive_rate": self._estimates(said, self._known & is_so),
            "false_positive_rate": self._estimates(said, self._known & ~is_so),
        }
        figures = [GroupFigures(**row) for row in _rows_of({k: map(figure_of, v) for k, v in columns.items()})]
        _add_impact_ratios(figures, columns["selection_rate"], self.partition.names)
        return figures

    def _estimates(self, values: np.ndarray, among: Any = True, is_rate: bool = True) -> list[Estimates | None]:
        count = len(self.partition.names)
        return reported(values * 1.0, np.where(among, self.partition.codes, count), count, self.sample, is_rate)

    def _signed_means(self, values: np.ndarray, among: Any = True) -> list[Figure | None]:
        members = (np.flatnonzero(among & (self.partition.codes == code)) for code in range(len(self.partition.names)))
        return [_signed_mean(self.sample.take(rows), values[rows]) for rows in members]


def _rows_of(columns: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _add_impact_ratios(figures: list[GroupFigures], rates: list[Estimates | None], names: list[str]) -> None:
    """Against the most selected group, leaving out those that could be on top by chance or that are no real group."""
    candidates = [
        (rate.means[0], place, rate)
        for place, (rate, name) in enumerate(zip(rates, names, strict=True))
        if rate and rate.sizes[0] >= MIN_AUDIT_ROWS and rate.means[0] > 0 and name != RARE and BLANK not in name
    ]
    if not candidates:
        return
    highest, place, reference = max(candidates)
    for each, rate in zip(figures, rates, strict=True):
        if rate:
            lower, upper = ratio_bounds(
                Estimates(np.append(rate.means, highest), np.append(rate.sizes, reference.sizes))
            )
            each.impact_ratio = Figure(value=rate.means[0] / highest, lower=lower, upper=upper)
    figures[place].impact_ratio, figures[place].is_reference = Figure(value=1, lower=1, upper=1), True


def _signed_mean(group: Sample, values: np.ndarray) -> Figure | None:
    if (people := len(group if group.people is None else np.unique(group.people))) < MIN_REPORTED_PEOPLE:
        return None
    mean, error = mean_and_error(values, group)
    radius = special.stdtrit(people - 1, 1 - TAIL) * error * np.sqrt(people / (people - 1))
    return Figure(value=mean, lower=mean - radius, upper=mean + radius)

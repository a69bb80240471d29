"""Every group's figures, under the model and under the unconstrained one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data.encoding import AuditSet
from ...data.groups import BLANK, MIN_AUDIT_ROWS, RARE
from ...data.partitions import Partition
from ...fairness.estimates import Estimates
from ...fairness.limits import ratio_bounds
from ...losses import Loss
from ...samples import Predictions
from ..evidence import Figure
from ..groups import figure_of
from .schema import Breakdown, Group, GroupFigures
from .scores import score_columns, standardized_differences
from .table import Table, rows_of


def breakdowns(audit_set: AuditSet, model: Predictions | None, plain: Predictions | None) -> Iterator[Breakdown]:
    target = (loss := audit_set.policy.loss).target
    chosen = target.favorable, target.favorable if target.positive is None else target.positive
    # Among several classes with none singled out, each has its turn.
    labels = [(None, code) for code in range(target.classes)] if target.classes and chosen[1] is None else [chosen]
    for partition, table in Table.each_of(audit_set):
        for codes in labels:
            favorable, positive = (None if code is None else str(target.labels[code]) for code in codes)
            groups = _ByLabel(table, partition, loss, *codes).groups(model, plain)
            yield Breakdown(
                attributes=partition.attributes, favorable_label=favorable, positive_label=positive, groups=groups
            )


@dataclass(frozen=True)
class _ByLabel:
    table: Table
    partition: Partition
    loss: Loss
    favorable: int | None
    positive: int | None

    @property
    def _selected(self) -> int | None:
        return self.positive if self.favorable is None else self.favorable

    def groups(self, new: Predictions | None, old: Predictions | None) -> list[Group]:
        table, names, y = self.table, self.partition.names, self.table.sample.y
        columns: dict[str, Any] = {"name": names, "constrained": self.partition.constrained}
        columns["rows"] = np.bincount(table.codes, minlength=len(names)).tolist()
        if not table.known.all():
            columns["coverage"] = table.rates(table.known)
        if self.positive is not None:
            columns["base_rate"] = table.rates(y == self.positive, table.known)
        columns |= {name: self._figures(own) for name, own in (("model", new), ("unconstrained", old)) if own}
        if new and old:
            errors = self.loss.errors(y, new.decisions) - self.loss.errors(y, old.decisions)
            changes = columns["error_change"] = table.means(errors, table.known)
            up, down = "Lost", "Gained"
            if self._selected is not None:
                selections = 1.0 * (new.decisions == self._selected) - (old.decisions == self._selected)
                changes = columns["selection_change"] = table.means(selections)
                up, down = ("Rose", "Fell") if self.favorable is None else ("Gained", "Lost")
            columns["effect"] = [
                c and (up if c.lower > 0 else down if (c.upper or 0) < 0 else "Unclear") for c in changes
            ]
        return [Group(**row) for row in rows_of(columns)]

    def _figures(self, predictions: Predictions) -> list[GroupFigures]:
        table, decisions, y = self.table, predictions.decisions, self.table.sample.y
        errors = map(
            figure_of, table.estimates(self.loss.errors(y, decisions), table.known, self._selected is not None)
        )
        if self._selected is None:
            columns: dict[str, Any] = {"error": errors, "mean_prediction": table.means(decisions)}
            return [GroupFigures(**row) for row in rows_of(columns)]
        said, is_so, rates = (
            decisions == self.positive,
            y == self.positive,
            table.estimates(decisions == self._selected),
        )
        columns = {
            "error": errors,
            "selection_rate": map(figure_of, rates),
            "true_positive_rate": table.rates(said, table.known & is_so),
            "false_positive_rate": table.rates(said, table.known & ~is_so),
        } | score_columns(table, self.loss.target, predictions)
        if (reference := self._reference(rates)) is not None:
            columns["impact_ratio"] = [_ratio(rate, rates[reference]) for rate in rates]
            columns["is_reference"] = [place == reference for place in range(len(rates))]
            if predictions.probabilities is not None:
                merits = predictions.probabilities * (1 if self._selected else -1)
                columns["standardized_difference"] = standardized_differences(table, merits, reference)
        return [GroupFigures(**row) for row in rows_of(columns)]

    def _reference(self, rates: list[Estimates | None]) -> int | None:
        """The spec's, or else the most selected group that is a real one and not on top by chance."""
        if self.partition.reference is not None:
            return self.partition.reference
        candidates = [
            (rate.means[0], place)
            for place, (rate, name) in enumerate(zip(rates, self.partition.names, strict=True))
            if rate and rate.sizes[0] >= MIN_AUDIT_ROWS and name != RARE and BLANK not in name
        ]
        return max(candidates)[1] if candidates else None


def _ratio(rate: Estimates | None, reference: Estimates | None) -> Figure | None:
    if not rate or not reference or not reference.means[0]:
        return None
    if rate is reference:
        return Figure(value=1, lower=1, upper=1)
    lower, upper = ratio_bounds(
        Estimates(np.append(rate.means, reference.means), np.append(rate.sizes, reference.sizes))
    )
    return Figure(value=rate.means[0] / reference.means[0], lower=lower, upper=upper)

"""A lender's figures of two classes: the bad rate of the approved, AUC, calibration, and the ratio at any cut-off."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fairautoml_api.spec import DecisionSpec

from ...data.encoding import AuditSet
from ...decision import DecisionRule
from ...fairness.constraint import Constraint
from ...fairness.estimates import estimate
from ...fairness.limits import MinRatio
from ...losses import OneMinusAUC
from ...samples import Predictions, Sample, Target
from ..evidence import Figure
from .schema import Overall, RatioAtRate, RatioCurve
from .table import Table, rows_of

_RATES = [step / 20 for step in range(2, 20)]
_ROWS_FOR_A_CURVE = 100_000


def score_columns(table: Table, target: Target, predictions: Predictions) -> dict[str, list[Figure | None]]:
    y, columns = table.sample.y, dict[str, list[Figure | None]]()
    if target.classes == 2 and target.favorable is not None:
        columns["bad_rate"] = table.rates(
            y != target.favorable, table.known & (predictions.decisions == target.favorable)
        )
    if (chances := predictions.probabilities) is not None:
        columns["calibration"] = table.means(chances - y, table.known)
        aucs = table.means(chances, table.known, lambda group, own: 1 - OneMinusAUC(target).terms(group, own))
        of_each_label = (table.estimates(y, table.known & (y == label)) for label in (0, 1))
        columns["auc"] = [auc if all(both) else None for auc, *both in zip(aucs, *of_each_label, strict=True)]
    return columns


def overall(sample: Sample, target: Target, predictions: Predictions) -> Overall | None:
    if target.classes != 2:
        return None
    table, selected = Table.of_everyone(sample.without_features()), 1 if target.favorable is None else target.favorable
    columns: dict[str, Any] = score_columns(table, target, predictions)
    columns["selection_rate"] = table.rates(predictions.decisions == selected)
    return Overall(**next(rows_of(columns | {"base_rate": table.rates(sample.y, table.known)})))


def standardized_differences(table: Table, merits: np.ndarray, reference: int) -> list[Figure | None]:
    """Each group's mean less the reference's, in standard deviations of everyone's."""
    spread = np.sqrt(table.sample.mean((merits - table.sample.mean(merits)) ** 2))
    means = table.means(merits / (spread or 1))

    def difference(own: Figure | None, base: Figure | None) -> Figure | None:
        if not own or not base:
            return None
        value, radius = (
            own.value - base.value,
            np.hypot(own.value - own.lower, base.value - base.lower) * (own is not base),
        )
        return Figure(value=value, lower=value - radius, upper=value + radius)

    return [difference(each, means[reference]) for each in means]


def ratio_curves(audit_set: AuditSet, model: Predictions | None, plain: Predictions | None) -> Iterator[RatioCurve]:
    """For each constraint's groups, whatever its metric."""
    rows = np.arange(len(audit_set.sample))[:_ROWS_FOR_A_CURVE]
    sample, target = audit_set.sample.without_features().take(rows), audit_set.policy.loss.target
    rule = DecisionRule(DecisionSpec(threshold=0.5), 1 if target.favorable is None else target.favorable, 0.5)
    distinct = {(tuple(c.groups), c.constrained, c.limit.reference): c for c in reversed(audit_set.policy.constraints)}

    def curve(constraint: Constraint, own: Predictions | None) -> Iterator[RatioAtRate]:
        if own and own.log_odds is not None:
            limit, scores = MinRatio(1, constraint.limit.reference), own.log_odds[rows]
            for cut_off in rule.cut_offs(sample, scores, _RATES):
                selected = 1.0 * ((scores > cut_off) == rule.favorable)
                rates = estimate(selected, sample.groups[constraint.index], constraint.constrained, sample, True)
                upper, lower = limit.interval(rates, 1)
                yield RatioAtRate(rate=sample.mean(selected), value=limit.value(rates.means), lower=lower, upper=upper)

    for constraint in reversed(distinct.values()):
        ours, theirs = (list(curve(constraint, each)) for each in (model, plain))
        if ours or theirs:
            yield RatioCurve(constraint=constraint.name, model=ours, unconstrained=theirs)

"""Every group's rates, under the model and under the unconstrained one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ..audit.groups import MIN_REPORTED_PEOPLE
from ..data.groups import BLANK, MIN_AUDIT_ROWS, RARE
from ..data.partitions import Partition
from ..fairness.estimates import Estimates, estimate
from ..fairness.limits import TAIL, ratio_bounds
from ..losses import Loss
from ..prepare import Unseen
from ..samples import Sample, mean_and_error
from .schema import Breakdown, Figure, Group, GroupFigures


@dataclass(frozen=True)
class _Question:
    loss: Loss
    favorable: int | None
    positive: int | None

    @property
    def selected(self) -> int | None:
        return self.positive if self.favorable is None else self.favorable


def breakdowns(unseen: Unseen, decisions: np.ndarray | None, plain: np.ndarray | None) -> Iterator[Breakdown]:
    target = unseen.policy.loss.target
    chosen = target.favorable, target.favorable if target.positive is None else target.positive
    # Among several classes with none singled out, each has its turn.
    labels = [(None, code) for code in range(target.classes)] if target.classes and chosen[1] is None else [chosen]
    for partition in unseen.partitions:
        for favorable, positive in labels:
            names = [None if code is None else str(target.labels[code]) for code in (favorable, positive)]
            groups = _groups(
                _Question(unseen.policy.loss, favorable, positive), unseen.sample, partition, decisions, plain
            )
            yield Breakdown(
                attributes=partition.attributes, favorable_label=names[0], positive_label=names[1], groups=groups
            )


def _groups(
    question: _Question, sample: Sample, partition: Partition, decisions: np.ndarray | None, plain: np.ndarray | None
) -> list[Group]:
    ends = np.bincount(partition.codes, minlength=len(partition.names)).cumsum()
    members = np.split(np.argsort(partition.codes, kind="stable"), ends[:-1])
    cells = list(map(replace(sample, x=sample.x[:, :0], groups=[]).take, members))
    groups = [
        Group(name=name, rows=len(rows), constrained=constrained)
        for name, rows, constrained in zip(partition.names, members, partition.constrained, strict=True)
    ]
    if len(sample.outcomes) < len(sample):
        for group, cell in zip(groups, cells, strict=True):
            group.coverage = _figure(_estimate(cell, _known(cell)))
    for field, answers in (("model", decisions), ("unconstrained", plain)):
        if answers is not None:
            figures = _figures(question, partition.names, cells, [answers[rows] for rows in members])
            for group, own in zip(groups, figures, strict=True):
                setattr(group, field, own)
    if decisions is not None and plain is not None:
        for group, cell, rows in zip(groups, cells, members, strict=True):
            _add_changes(group, question, cell, decisions[rows], plain[rows])
    return groups


def _figures(
    question: _Question, names: list[str], cells: list[Sample], answers: list[np.ndarray]
) -> list[GroupFigures]:
    is_rate = question.selected is not None
    figures = [
        GroupFigures(error=_figure(_estimate(cell, question.loss.errors(cell.y, own), _known(cell), is_rate)))
        for cell, own in zip(cells, answers, strict=True)
    ]
    if not is_rate:
        for each, cell, own in zip(figures, cells, answers, strict=True):
            each.mean_prediction = _signed_mean(cell, own)
        return figures
    rates = [_estimate(cell, own == question.selected) for cell, own in zip(cells, answers, strict=True)]
    for each, rate, cell, own in zip(figures, rates, cells, answers, strict=True):
        said, is_so = own == question.positive, cell.y == question.positive
        each.selection_rate = _figure(rate)
        each.true_positive_rate = _figure(_estimate(cell, said, _known(cell) & is_so))
        each.false_positive_rate = _figure(_estimate(cell, said, _known(cell) & ~is_so))
    _add_impact_ratios(figures, rates, names)
    return figures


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


def _add_changes(group: Group, question: _Question, cell: Sample, new: np.ndarray, old: np.ndarray) -> None:
    errors = question.loss.errors(cell.y, new) - question.loss.errors(cell.y, old)
    change = group.error_change = _signed_mean(cell.outcomes, errors[cell.known])
    if_up, if_down = "Lost", "Gained"
    if question.selected is not None:
        change = group.selection_change = _signed_mean(
            cell, 1.0 * (new == question.selected) - (old == question.selected)
        )
        if_up, if_down = ("Rose", "Fell") if question.favorable is None else ("Gained", "Lost")
    if change:
        group.effect = if_up if change.lower > 0 else if_down if (change.upper or 0) < 0 else "Unclear"  # type: ignore[assignment]


def _known(cell: Sample) -> np.ndarray:
    return np.ones(len(cell), dtype=bool) if cell.has_outcome is None else cell.has_outcome


def _people(cell: Sample, among: np.ndarray | slice) -> int:
    return len(cell.y[among] if cell.people is None else np.unique(cell.people[among]))


def _estimate(
    cell: Sample, values: np.ndarray, among: np.ndarray | None = None, is_rate: bool = True
) -> Estimates | None:
    among = np.ones(len(cell), dtype=bool) if among is None else among
    if _people(cell, among) < MIN_REPORTED_PEOPLE:
        return None
    return estimate(values.astype(np.float64), (~among).astype(np.int64), 1, cell, is_rate)


def _figure(estimates: Estimates | None) -> Figure | None:
    if estimates is None:
        return None
    (lower,), (upper,) = estimates.bounds(TAIL)
    return Figure(value=estimates.means[0], lower=lower, upper=upper)


def _signed_mean(cell: Sample, values: np.ndarray) -> Figure | None:
    if (people := _people(cell, slice(None))) < MIN_REPORTED_PEOPLE:
        return None
    mean, error = mean_and_error(values, cell)
    radius = special.stdtrit(people - 1, 1 - TAIL) * error * np.sqrt(people / (people - 1))
    return Figure(value=mean, lower=mean - radius, upper=mean + radius)

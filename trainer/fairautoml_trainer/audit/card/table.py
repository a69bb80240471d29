"""Figures for each group of one partition, hidden where few people are behind them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from ...data.encoding import AuditSet
from ...data.partitions import Partition
from ...fairness.disclosure import hides_any, reported, shown
from ...fairness.estimates import Estimates
from ...fairness.limits import TAIL
from ...samples import Sample, mean_and_error
from ..evidence import Figure
from ..groups import figure_of


@dataclass(frozen=True)
class Table:
    """Each method gives a column: one entry for each group."""

    sample: Sample
    codes: np.ndarray
    count: int
    is_blurred: bool

    @classmethod
    def of_everyone(cls, sample: Sample) -> Self:
        return cls(sample, np.zeros(len(sample), np.int64), 1, False)

    @classmethod
    def each_of(cls, audit_set: AuditSet, rows: np.ndarray | None = None) -> Iterator[tuple[Partition, Self]]:
        sample, chosen = audit_set.sample.without_features(), slice(None) if rows is None else rows
        sample, classes = sample if rows is None else sample.take(rows), audit_set.policy.loss.target.classes
        is_blurred = any(hides_any(p.codes[chosen], len(p.names), sample, classes) for p in audit_set.partitions)
        return ((each, cls(sample, each.codes[chosen], len(each.names), is_blurred)) for each in audit_set.partitions)

    @property
    def known(self) -> np.ndarray:
        return np.ones(len(self.sample), bool) if self.sample.has_outcome is None else self.sample.has_outcome

    def estimates(self, values: np.ndarray, among: Any = True, is_rate: bool = True) -> list[Estimates | None]:
        cells = np.where(among, self.codes, self.count)
        return reported(values * 1.0, cells, self.count, self.sample, is_rate, self.is_blurred)

    def rates(self, values: np.ndarray, among: Any = True) -> list[Figure | None]:
        return list(map(figure_of, self.estimates(values, among)))

    def means(
        self, values: np.ndarray, among: Any = True, terms: Callable[[Sample, np.ndarray], np.ndarray] | None = None
    ) -> list[Figure | None]:
        """Of values of either sign, or of the `terms` that a group's values give."""
        cells = shown(values, np.where(among, self.codes, self.count), self.count, self.sample, self.is_blurred)

        def mean(rows: np.ndarray) -> Figure:
            group = self.sample.take(rows)
            people = len(group if group.people is None else np.unique(group.people))
            value, error = mean_and_error(terms(group, values[rows]) if terms else values[rows], group)
            radius = special.stdtrit(people - 1, 1 - TAIL) * error * np.sqrt(people / (people - 1))
            return Figure(value=value, lower=value - radius, upper=value + radius)

        members = (np.flatnonzero(cells == code) for code in range(self.count))
        return [mean(rows) if len(rows) else None for rows in members]


def rows_of(columns: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

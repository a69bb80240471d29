"""Each feature's permutation importance, and which features are proxies for an attribute."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from ...data.encoding import AuditSet
from ...losses import Error, ProbabilityLoss
from ...serving.grammar import numbers, spellings
from .schema import Importance, Proxy

Shuffled = Callable[[str | None, np.ndarray], np.ndarray]
"""Decisions on the first audit rows, as many as the order has places, with one column put in that order."""

_ROWS_TO_SHUFFLE = 3000
_ROWS_TO_ASSOCIATE = 20_000
_LEVELS = 20
_WORTH_LISTING = 0.1


def importances(audit_set: AuditSet, columns: list[str], shuffled: Shuffled) -> list[Importance]:
    order = np.random.default_rng(0).permutation(min(len(audit_set.sample), _ROWS_TO_SHUFFLE))
    rows, loss, before = audit_set.sample.take(np.arange(len(order))), audit_set.policy.loss, shuffled(None, order)
    loss = Error(loss.target) if isinstance(loss, ProbabilityLoss) else loss

    def importance(name: str) -> Importance:
        after = shuffled(name, order)
        change = rows.mean(after != before if loss.target.classes else np.abs(after - before))
        return Importance(
            feature=name,
            change=change,
            loss_increase=loss(rows, after) - loss(rows, before) if len(rows.outcomes) else None,
        )

    return sorted(map(importance, columns), key=lambda each: -each.change)


def proxies(audit_set: AuditSet, columns: list[str]) -> list[Proxy]:
    found = (proxy for proxy in _associations(audit_set, columns) if proxy.association >= _WORTH_LISTING)
    return sorted(found, key=lambda proxy: -proxy.association)


def _associations(audit_set: AuditSet, columns: list[str]) -> Iterator[Proxy]:
    alone = [partition for partition in audit_set.partitions if len(partition.attributes) == 1]
    for name in columns:
        levels = _levels(audit_set.frame[name].head(_ROWS_TO_ASSOCIATE))
        for partition in alone:
            association = _cramers_v(levels, partition.codes[:_ROWS_TO_ASSOCIATE])
            yield Proxy(attribute=partition.attributes[0], feature=name, association=association)


def _levels(column: pd.Series) -> np.ndarray:
    """A number with many values is cut at its quantiles. Blank is a level of its own."""
    values = numbers(column)
    if values is None:
        return spellings(column)[0]
    known = values[np.isfinite(values)]
    if len(np.unique(known)) <= _LEVELS:
        return np.unique(values, return_inverse=True)[1]
    cuts = np.quantile(known, np.linspace(0, 1, _LEVELS + 1)[1:-1])
    return np.where(np.isnan(values), _LEVELS, np.searchsorted(cuts, values))


def _cramers_v(first: np.ndarray, second: np.ndarray) -> float:
    """With Bergsma's (2013) correction, without which a feature of many values would seem to give anything away."""
    rows, (by_first, by_second) = len(first), (np.bincount(first), np.bincount(second))
    cells, counts = np.unique(first * len(by_second) + second, return_counts=True)
    phi_squared = (counts**2 / (by_first[cells // len(by_second)] * by_second[cells % len(by_second)])).sum() - 1
    freedoms = np.array([np.count_nonzero(by_first), np.count_nonzero(by_second)]) - 1
    room = (freedoms - freedoms**2 / (rows - 1)).min()
    return float(np.sqrt(np.clip((phi_squared - freedoms.prod() / (rows - 1)) / room, 0, 1))) if room > 0 else 0.0

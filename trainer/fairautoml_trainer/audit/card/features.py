"""Each feature's permutation importance."""

from collections.abc import Callable

import numpy as np

from ...data.encoding import AuditSet
from ...losses import BalancedError, ProbabilityLoss
from .schema import Importance

Shuffled = Callable[[str | None, np.ndarray], np.ndarray]
"""Decisions on the first audit rows, as many as the order has places, with one column put in that order."""

_ROWS_TO_SHUFFLE = 3000


def importances(audit_set: AuditSet, columns: list[str], shuffled: Shuffled) -> list[Importance]:
    order = np.random.default_rng(0).permutation(min(len(audit_set.sample), _ROWS_TO_SHUFFLE))
    rows, loss, before = audit_set.sample.take(np.arange(len(order))), audit_set.policy.loss, shuffled(None, order)
    loss = BalancedError(loss.target) if isinstance(loss, ProbabilityLoss) else loss

    def importance(name: str) -> Importance:
        after = shuffled(name, order)
        change = rows.mean(loss.target.changes(after, before))
        return Importance(
            feature=name,
            change=change,
            loss_increase=loss(rows, after) - loss(rows, before) if len(rows.outcomes) else None,
        )

    return sorted(map(importance, columns), key=lambda each: -each.change)

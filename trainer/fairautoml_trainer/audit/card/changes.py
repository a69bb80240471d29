"""Whose decisions change from an earlier model to the new one."""

from typing import Any

import numpy as np

from ...data.encoding import AuditSet
from .schema import Change
from .table import Table, rows_of


def changes_by_group(audit_set: AuditSet, rows: np.ndarray, old: np.ndarray, new: np.ndarray) -> list[Change]:
    """Of everyone first, and then by each attribute alone."""
    target, tables = audit_set.policy.loss.target, list(Table.each_of(audit_set, rows))

    def of(table: Table, attribute: str | None, names: list[str]) -> list[Change]:
        moves = target.changes(new, old)
        columns: dict[str, Any] = {"group": names, "changed": (table.rates if target.classes else table.means)(moves)}
        if (favorable := target.favorable) is not None:
            columns["gained"] = table.rates((new == favorable) & (old != favorable))
            columns["lost"] = table.rates((new != favorable) & (old == favorable))
        return [Change(attribute=attribute, **row) for row in rows_of(columns)]

    alone = (of(table, each.attributes[0], each.names) for each, table in tables if len(each.attributes) == 1)
    return [*of(Table.of_everyone(tables[0][1].sample), None, ["Everyone"]), *(each for own in alone for each in own)]

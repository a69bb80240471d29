"""The audit rows by each attribute and their intersections, for the card."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairautoml_api.spec import FairnessSpec

from ..capacity import MOST_GROUPS
from ..fairness.disclosure import head_counts
from ..serving.grammar import casefold, spell
from ..serving.groups import GroupKey, GroupReader, group_name, intersect
from .features import MIN_CATEGORY_ROWS
from .groups import BLANK, RARE, attribute_of


@dataclass(frozen=True)
class Partition:
    """The audit rows by one attribute, or by the intersections of several."""

    attributes: list[str]
    codes: np.ndarray
    names: list[str]
    constrained: list[bool]
    """For each group, whether a constraint on exactly these attributes covers it."""
    reference: int | None
    """The group that such a constraint compares the others with."""


def partitions(
    frame: pd.DataFrame, people: np.ndarray | None, audit_rows: np.ndarray, fairness: FairnessSpec
) -> list[Partition]:
    """By each constraint's attributes, by each attribute alone, and by all at once unless that is too many."""
    wanted = [c.attributes for c in fairness.constraints] + [[name] for name in fairness.attributes]
    distinct: dict[frozenset[str], list[str]] = {}
    for names in (*wanted, fairness.attributes):
        distinct.setdefault(frozenset(names), names)
    found = (_partition(frame, people, audit_rows, names, fairness) for names in distinct.values())
    return [partition for partition in found if len(partition.names) <= MOST_GROUPS + 1]


def _partition(
    frame: pd.DataFrame, people: np.ndarray | None, audit_rows: np.ndarray, names: list[str], fairness: FairnessSpec
) -> Partition:
    attributes = [attribute_of(frame[name], fairness) for name in names]
    codes, keys = intersect(attributes, frame)
    own = [c for c in fairness.constraints if set(c.attributes) == set(names)]

    def is_constrained(key: GroupKey) -> bool:
        orders = (([names.index(name) for name in c.attributes], c) for c in own)
        return all(key) and any(
            not GroupReader([attributes[i] for i in order], [], list(map(spell, c.unconstrained_groups))).exempts(
                tuple(key[i] for i in order)
            )
            for order, c in orders
        )

    # The name of a group that few people are in could point at them.
    common = np.flatnonzero(head_counts(codes, len(keys), people) >= MIN_CATEGORY_ROWS)
    shown = sorted(common, key=lambda code: not all(keys[code]))
    place = np.full(len(keys), len(shown))
    place[shown] = np.arange(len(shown))
    pooled = bool((place[codes[audit_rows]] == len(shown)).any())
    references = {
        casefold(spell(c.reference_group)) for c in own if c.attributes == names and c.reference_group is not None
    }
    return Partition(
        reference=next((int(place[code]) for code in shown if casefold(group_name(keys[code])) in references), None),
        attributes=names,
        codes=place[codes[audit_rows]],
        names=[group_name(tuple(value or BLANK for value in keys[code])) for code in shown] + [RARE] * pooled,
        constrained=[is_constrained(keys[code]) for code in shown] + [False] * pooled,
    )

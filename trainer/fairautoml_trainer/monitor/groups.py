"""Puts rows into the version's groups. A value that its training table lacked is a group like any other."""

import numpy as np
import pandas as pd

from fairautoml_api.errors import invalid_data
from fairautoml_api.spec import ConstraintSpec, FairnessSpec

from ..capacity import MOST_GROUPS
from ..serving.grammar import casefold, spell
from ..serving.groups import Attribute, GroupReader, group_name
from ..serving.schema import Number
from .columns import Columns

BLANK = 0


class Grouper:
    """Codes each attribute's groups alike in all the files of a pass."""

    def __init__(self, fairness: FairnessSpec) -> None:
        constrained = dict.fromkeys(name for each in fairness.constraints for name in each.attributes)
        self.attributes = {name: _attribute(name, fairness) for name in constrained}
        self._names = {name: {"": ""} for name in constrained}

    def codes(self, name: str, columns: Columns) -> np.ndarray:
        attribute = self.attributes[name]
        if attribute.bins and not columns.is_log:
            advice = "are no numbers, which its bins need; set data.csv.decimal or data.csv.nullValues"
            cells = columns.typed(Number(name, decimal=columns.csv.decimal), advice)
        else:
            cells = columns.series(name, words_are_values=not attribute.bins)
            cells = pd.to_numeric(cells, errors="coerce") if attribute.bins else cells
        places, groups = attribute.groups(cells)
        commonest_first = (
            groups[place] for place in np.argsort(-np.bincount(places, minlength=len(groups)), kind="stable")
        )
        new = [(casefold(each), each) for each in commonest_first if casefold(each) not in self._names[name]]
        if len(new) > (room := MOST_GROUPS + 1 - len(self._names[name])) and not columns.is_log:
            raise invalid_data(f"With {columns.uri}, {name!r} has over {MOST_GROUPS} groups; is it the attribute?")
        self._names[name] |= new[:room]
        return (
            pd.Index(list(self._names[name]))
            .get_indexer(list(map(casefold, groups)))
            .clip(BLANK)
            .astype(np.int16)[places]
        )

    def cells(self, constraint: ConstraintSpec, codes: dict[str, np.ndarray]) -> tuple[np.ndarray, list[str]]:
        """Each row's place among the constrained groups that are here, or one past them; and their names."""
        places: np.ndarray = np.zeros(len(codes[constraint.attributes[0]]), np.int64)
        keys: list[tuple[str, ...]] = [()]
        for name in constraint.attributes:
            names = list(self._names[name].values())
            places, occurring = pd.factorize(places * len(names) + codes[name])
            keys = [(*keys[each // len(names)], names[each % len(names)]) for each in occurring]
        attributes = [self.attributes[name] for name in constraint.attributes]
        reader = GroupReader(attributes, [], list(map(spell, constraint.unconstrained_groups)))
        is_held = np.array([all(key) and not reader.exempts(key) for key in keys], bool)
        held = [group_name(key) for key, own in zip(keys, is_held, strict=True) if own]
        return np.where(is_held, is_held.cumsum() - 1, len(held))[places], held


def _attribute(name: str, fairness: FairnessSpec) -> Attribute:
    if (own := next((each for each in fairness.groups if each.attribute == name), None)) is None:
        return Attribute(name)
    merged = {spell(value): group.name for group in own.merge or [] for value in group.values}
    return Attribute(name, own.bins or [], merged, own.rest)

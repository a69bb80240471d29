"""Turns an attribute's raw values into the names of groups."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from .values import required_numbers, spell, spellings

GroupKey = tuple[str, ...]


@dataclass
class Attribute:
    name: str
    bins: list[float] = field(default_factory=list)
    merged: dict[str, str] = field(default_factory=dict)
    rest: str | None = None

    def groups(self, column: pd.Series) -> tuple[np.ndarray, list[str]]:
        """Each row's position in a list of group names, of which the first is the blank, ""."""
        if self.bins:
            values, cuts = required_numbers(column), [spell(cut) for cut in self.bins]
            inner = [f"{low} to under {high}" for low, high in pairwise(cuts)]
            codes = np.where(np.isnan(values), 0, 1 + np.searchsorted(self.bins, values, side="right"))
            return codes, ["", f"under {cuts[0]}", *inner, f"{cuts[-1]} and over"]
        codes, distinct = spellings(column)
        renamed = [value and self.merged.get(value, self.rest or value) for value in distinct]
        names, positions = np.unique(np.array(renamed, dtype=object), return_inverse=True)
        return positions[codes], list(names)


def intersect(attributes: list[Attribute], frame: pd.DataFrame) -> tuple[np.ndarray, list[GroupKey]]:
    """Each row's position in the list of combinations that occur."""
    codes: np.ndarray = np.zeros(len(frame), dtype=np.int64)
    keys: list[GroupKey] = [()]
    for attribute in attributes:
        part, names = attribute.groups(frame[attribute.name])
        occurring, codes = np.unique(codes * len(names) + part, return_inverse=True)
        keys = [(*keys[combined // len(names)], names[combined % len(names)]) for combined in occurring]
    return codes, keys


@dataclass
class GroupReader:
    """For a model that reads groups. Blank and unconstrained groups get the code after the constrained ones."""

    attributes: list[Attribute]
    constrained: list[list[str]]
    unconstrained: list[str]

    def exempts(self, key: GroupKey) -> bool:
        qualified = (f"{attribute.name}={value}" for attribute, value in zip(self.attributes, key, strict=True))
        return any(name in self.unconstrained for name in (*key, *qualified, group_name(key)))

    def codes(self, frame: pd.DataFrame) -> np.ndarray:
        known = {tuple(key): code for code, key in enumerate(self.constrained)}
        codes, keys = intersect(self.attributes, frame)
        if any(key not in known and all(key) and not self.exempts(key) for key in keys):
            columns = ", ".join(repr(attribute.name) for attribute in self.attributes)
            raise ValueError(f"This model reads {columns}, and a row belongs to a group that it has never seen.")
        return np.array([known.get(key, len(known)) for key in keys], dtype=np.int64)[codes]


def group_name(key: GroupKey) -> str:
    return " & ".join(key)

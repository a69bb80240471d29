"""Turns an attribute's raw values into the names of groups."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from .grammar import as_numbers, casefold, spell, spellings
from .schema import Column, Quantity, Unreadable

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
            values, cuts = as_numbers(column), [spell(cut) for cut in self.bins]
            inner = [f"{low} to under {high}" for low, high in pairwise(cuts)]
            codes = np.where(np.isnan(values), 0, 1 + np.searchsorted(self.bins, values, side="right"))
            return codes, ["", f"under {cuts[0]}", *inner, f"{cuts[-1]} and over"]
        codes, distinct = spellings(column)
        merged = {casefold(value): name for value, name in self.merged.items()}
        renamed = [value and merged.get(casefold(value), self.rest or value) for value in distinct]
        shown = {casefold(name): name for name in (*renamed, *self.merged.values())}
        keys, positions = np.unique(np.array(list(map(casefold, renamed)), dtype=object), return_inverse=True)
        return positions[codes], [shown[key] for key in keys]

    def member_of(self, group: str) -> Any:
        candidates = [self.bins[0] - 1, *self.bins] if self.bins else [*self.merged, group]
        codes, names = self.groups(pd.Series(candidates))
        return next(value for value, code in zip(candidates, codes, strict=True) if names[code] == group)


def intersect(attributes: list[Attribute], frame: pd.DataFrame) -> tuple[np.ndarray, list[GroupKey]]:
    """Each row's position in the list of combinations that occur."""
    codes: np.ndarray = np.zeros(len(frame), dtype=np.int64)
    keys: list[GroupKey] = [()]
    for attribute in attributes:
        part, names = attribute.groups(frame[attribute.name])
        codes, occurring = pd.factorize(codes * len(names) + part, sort=True)
        keys = [(*keys[combined // len(names)], names[combined % len(names)]) for combined in occurring]
    return codes, keys


@dataclass
class GroupReader:
    """For a model that reads groups. Blank and unconstrained groups get the code after the constrained ones."""

    attributes: list[Attribute]
    constrained: list[list[str]]
    unconstrained: list[str]
    columns: list[Column] = field(default_factory=list)
    """How each attribute is read."""

    def exempts(self, key: GroupKey) -> bool:
        qualified = (f"{attribute.name}={value}" for attribute, value in zip(self.attributes, key, strict=True))
        return not set(map(casefold, self.unconstrained)).isdisjoint(map(casefold, (*key, *qualified, group_name(key))))

    def codes(self, frame: pd.DataFrame) -> np.ndarray:
        known = {tuple(map(casefold, key)): code for code, key in enumerate(self.constrained)}
        typed = frame.assign(**{column.name: column.typed(frame[column.name]).array for column in self.columns})
        codes, keys = intersect(self.attributes, typed)
        keys = [tuple(map(casefold, key)) for key in keys]
        if any(key not in known and all(key) and not self.exempts(key) for key in keys):
            columns = ", ".join(repr(attribute.name) for attribute in self.attributes)
            raise Unreadable(f"This model reads {columns}, and a row belongs to a group that it has never seen.")
        return np.array([known.get(key, len(known)) for key in keys], dtype=np.int64)[codes]

    def members(self) -> list[list[Any]]:
        """The cells of a made-up member of each constrained group."""
        quantities = {column.name: column for column in self.columns if isinstance(column, Quantity)}

        def cell(attribute: Attribute, group: str) -> Any:
            value = attribute.member_of(group)
            return quantities[attribute.name].cell(value) if attribute.bins else value

        return [list(map(cell, self.attributes, key)) for key in self.constrained]


def group_name(key: GroupKey) -> str:
    return " & ".join(key)

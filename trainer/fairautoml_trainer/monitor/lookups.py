"""A table of attributes or outcomes, held as a few bytes for each id."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from .ids import NO_ID


@dataclass(frozen=True)
class Lookup:
    ids: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, parts: Iterable[tuple[np.ndarray, np.ndarray]], is_filled: Callable[[np.ndarray], np.ndarray]) -> Self:
        """From ids and their values, the oldest first. A blank takes no earlier value back."""
        kept = [(ids[chosen], own[chosen]) for ids, own in parts if (chosen := is_filled(own) & (ids != NO_ID)).any()]
        if not kept:
            return cls(np.zeros(0, np.uint64), np.zeros(0))
        ids, values = (np.concatenate(each) for each in zip(*kept, strict=True))
        kept.clear()
        values = values[np.argsort(ids, kind="stable")]
        ids.sort()
        return cls(ids, values)

    def find(self, ids: np.ndarray, blank: float) -> np.ndarray:
        if not len(self.ids):
            return np.full(len(ids), blank)
        places, order = np.empty(len(ids), np.int64), np.argsort(ids)  # in order, the search stays in the cache
        places[order] = np.searchsorted(self.ids, ids[order], "right") - 1
        return np.where(self.ids[places] == ids, self.values[places], blank)

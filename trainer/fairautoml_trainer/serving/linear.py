"""A linear model: one term for each feature, added in a fixed order so that the batch cannot change a row's score."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .predictors import probabilities


@dataclass
class LinearDesign:
    """A number takes one standardised slot and one for being blank; a category takes one per code and one for blank."""

    categories: list[int]
    centers: np.ndarray
    scales: np.ndarray

    @property
    def width(self) -> int:
        return sum(max(count, 1) + 1 for count in self.categories)

    def entries(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each cell of x, the slot that it fills and the value that it puts there."""
        blank, counts = np.isnan(x), np.array(self.categories)
        widths = np.maximum(counts, 1) + 1
        slots = np.cumsum(widths) - widths + np.where(blank, widths - 1, np.where(counts > 0, x, 0)).astype(np.int64)
        return slots, np.where(blank | (counts > 0), 1.0, (x - self.centers) / self.scales)


@dataclass
class LinearScorer:
    design: LinearDesign
    coefficients: np.ndarray
    """One row for each slot; one column, or for over two classes one for each."""
    intercepts: np.ndarray
    logistic: bool
    is_additive: ClassVar = True

    def score(self, x: np.ndarray) -> np.ndarray:
        total = np.tile(self.intercepts, (len(x), 1))
        for slots, values in zip(*(entry.T for entry in self.design.entries(x)), strict=True):
            total += self.coefficients[slots] * values[:, None]
        logits = total if total.shape[1] > 1 else total[:, 0]
        return probabilities(logits) if self.logistic else logits

    def contributions(self, x: np.ndarray) -> np.ndarray:
        slots, values = self.design.entries(x)
        return np.column_stack([self.coefficients[slots, 0] * values, np.full(len(x), self.intercepts[0])])
